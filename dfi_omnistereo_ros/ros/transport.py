"""What every rclpy program of ours needs: message classes, and a transport that carries large messages."""

import array
import os
import shutil
from collections.abc import Mapping
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

VIEW_FRAME = "omnistereo_view"  # under the node's namespace: rviz2's fixed frame
_JAZZY_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_KILTED_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_KILTED_RCLPY = 8  # the first major version after Jazzy's
_ROOM_FOR_LARGE_SEGMENTS = 330 * 10**6  # bytes: one each for the node and two drivers


def _profile_variable() -> str:
    """Jazzy reads only the old name. Later distributions complain of it, and with both may load the file twice."""
    versions = [int(found.version.split(".")[0]) for found in metadata.distributions(name="rclpy")]
    return _KILTED_VARIABLE if versions and versions[0] >= _KILTED_RCLPY else _JAZZY_VARIABLE


def transport_environment(
    environment: Mapping[str, str] = os.environ, shared_memory: Path = Path("/dev/shm")
) -> dict[str, str]:
    """The variable that selects the largest of our Fast DDS profiles that fits, unless the user has chosen one."""
    if environment.get(_JAZZY_VARIABLE) or environment.get(_KILTED_VARIABLE):
        return {}
    fits = not shared_memory.exists() or shutil.disk_usage(shared_memory).free >= _ROOM_FOR_LARGE_SEGMENTS
    return {_profile_variable(): str(Path(__file__).with_name("fastdds.xml" if fits else "fastdds_small.xml"))}


def private_environment() -> dict[str, str]:
    """For the demo, benchmarks and tests: traffic stays on this machine, in a domain of its own."""
    local = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(20 + os.getpid() % 80)}
    return local | transport_environment()


def message_class(typename: str) -> Any:
    package, _, name = typename.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def make_message(typename: str, **fields: Any) -> Any:
    """NumPy arrays become `array.array`, the one type that rclpy takes without visiting every element."""
    message = message_class(typename)()
    for name, value in fields.items():
        if getattr(value, "ndim", 0):
            sequence = array.array(value.dtype.char)
            sequence.frombytes(value.view("u1").data)
            value = sequence
        setattr(message, name, value)
    return message
