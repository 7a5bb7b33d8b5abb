"""What every rclpy program of ours needs: message classes, and a transport that carries large messages."""

import array
import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def transport_environment(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Variables that select our Fast DDS profile, unless the user has chosen one."""
    name = "fastdds_localhost.xml" if environment.get("ROS_LOCALHOST_ONLY") == "1" else "fastdds.xml"
    chosen = any(map(environment.get, _PROFILE_VARIABLES))
    return {} if chosen else dict.fromkeys(_PROFILE_VARIABLES, str(Path(__file__).with_name(name)))


def private_environment() -> dict[str, str]:
    """For the demo, benchmarks and tests: traffic stays on this machine, in a domain of its own."""
    local = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(20 + os.getpid() % 80)}
    if os.environ.get("ROS_DISTRO") == "humble":  # which has no discovery range
        local["ROS_LOCALHOST_ONLY"] = "1"
    return local | transport_environment(os.environ | local)


def message_class(typename: str) -> Any:
    package, _, name = typename.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def make_message(typename: str, **fields: Any) -> Any:
    """NumPy arrays become `array.array`, the one type that rclpy takes without visiting every element."""
    message = message_class(typename)()
    for name, value in fields.items():
        if getattr(value, "ndim", 0):
            values, value = value, array.array(value.dtype.char)
            value.frombytes(values.view("u1").data)
        setattr(message, name, value)
    return message
