"""The node's process: it outlives errors and a deaf middleware, and ends at Ctrl-C."""

import os
import signal
import threading
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from ..errors import InputError
from .node import OmniStereoNode


def spin(arguments: list[str]) -> None:
    interrupted, inherited = threading.Event(), dict[str, Any]()
    while not interrupted.is_set():
        context = rclpy.Context()
        rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = OmniStereoNode(context=context, **inherited)
        for number in (signal.SIGINT, signal.SIGTERM):  # `ros2 launch` sends SIGINT a second time, during clean-up
            signal.signal(number, lambda *_: interrupted.set())
        try:
            _serve(node, interrupted)
        finally:
            idle = node.worker.stop(patience=0.3)
        inherited = {"estimator": node.estimator, "parameter_overrides": [*node.get_parameters_by_prefix("").values()]}
        node.destroy_node()
        context.shutdown()
        if interrupted.is_set() and not idle:
            os._exit(0)  # an inference cannot be interrupted, and Python aborts if it exits beneath one


def _serve(node: OmniStereoNode, interrupted: threading.Event) -> None:
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    while not interrupted.is_set():
        try:
            executor.spin_once(timeout_sec=0.1)
        except (InputError, MemoryError, RuntimeError) as error:
            node.survive(error)
        if node.hearing.lost:
            return node.warn("the cameras have been silent since this process was held up: joining ROS anew")
