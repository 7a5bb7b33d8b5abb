"""Run the ROS 2 node. Parameters follow --ros-args, as in: --ros-args -p baseline:=0.2"""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from ..errors import InputError

_PYTHON_WITHOUT_RCLPY = (3, 15)


def configure(parser: ArgumentParser) -> None:
    pass


def why_no_ros() -> str:
    """Empty if rclpy is there."""
    if find_spec("rclpy"):
        return ""
    if sys.version_info >= _PYTHON_WITHOUT_RCLPY:
        return "rclpy has no build for Python 3.15 or later: use Python 3.14, or a sourced ROS 2 distribution's"
    return "rclpy is not installed: source a ROS 2 distribution first"


def require_ros() -> None:
    if reason := why_no_ros():
        raise InputError(reason)


def run(args: Namespace) -> None:
    from ..ros.transport import transport_environment

    require_ros()
    os.environ.update(transport_environment())
    gc.disable()  # until the model is loaded: collecting among the imports' objects only slows the start
    from ..ros.spinning import spin

    spin(args.ros_arguments)
