"""Run the ROS 2 node. Parameters follow --ros-args, as in: --ros-args -p baseline:=0.2"""

import os
from argparse import ArgumentParser, Namespace

from ..errors import InputError


def configure(parser: ArgumentParser) -> None:
    pass


def require_ros() -> None:
    from importlib.util import find_spec

    if not find_spec("rclpy"):
        raise InputError("rclpy is not installed: source a ROS 2 distribution first")


def run(args: Namespace) -> None:
    from ..ros.transport import transport_environment

    require_ros()
    os.environ.update(transport_environment())
    # Before PyTorch loads. Beside a busy process its threads come to share a core, where OpenMP's long default spin
    # makes a frame ten times slower.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    from ..ros.spinning import spin

    spin(args.ros_arguments)
