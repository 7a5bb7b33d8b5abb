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
    from ..ros.node import spin

    spin(args.ros_arguments)
