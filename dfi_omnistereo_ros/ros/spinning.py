"""The node's process: it outlives errors and a lost connection, and ends at Ctrl-C whatever it is doing."""

import logging
import math
import os
import re
import signal
import threading
import time
from concurrent.futures import wait
from contextlib import ExitStack
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import LoggingSeverity, get_logger_effective_level, set_logger_level
from rclpy.signals import SignalHandlerOptions

from ..errors import InputError
from .node import OmniStereoNode

_POLL_SECONDS = 0.1  # for the stop signal
_SLOW_START_SECONDS = 5.0
_STOP_SECONDS = 0.3  # that the worker is given to finish


def spin(arguments: list[str]) -> None:
    # A flag, not an exception: that could come at any line, and `ros2 launch` sends a second SIGINT during clean-up.
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    library_log = logging.getLogger("dfi_omnistereo_ros")
    library_log.propagate = False  # the node puts these into the ROS log
    estimator = None
    parameters: list[Any] = []
    idle = True
    while not stopping.is_set():
        with ExitStack() as cleanup:
            context = _join_ros(arguments)
            cleanup.callback(context.shutdown)
            node = OmniStereoNode(context=context, parameter_overrides=parameters)
            cleanup.callback(node.destroy_node)
            library_log.addHandler(node.log)
            cleanup.callback(library_log.removeHandler, node.log)
            try:
                estimator = estimator or _load(node, stopping)
                if estimator:
                    node.start(estimator)
                    _serve(node, stopping)
            finally:
                idle = node.worker.stop(_STOP_SECONDS)
            parameters = list(node.get_parameters_by_prefix("").values())
    if not idle:
        os._exit(0)  # an inference cannot be interrupted, and Python aborts if it exits beneath one


def _join_ros(arguments: list[str]) -> rclpy.Context:
    context = rclpy.Context()
    set_logger_level("rcl", LoggingSeverity.FATAL)  # its own line would say less than ours
    try:
        rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        cause = " ".join(re.sub(r"failed to initialize rcl:|,? at \S+:\d+", "", str(error)).split())
        cure = "; lay it out as config/omnistereo.yaml is" if "params file" in cause else ""
        raise InputError(f"bad ROS arguments: {cause}{cure}") from error
    if get_logger_effective_level("rcl") == LoggingSeverity.FATAL:  # unless the arguments have set it
        set_logger_level("rcl", LoggingSeverity.UNSET)
    return context


def _load(node: OmniStereoNode, stopping: threading.Event) -> Any:
    """The estimator, or None if a signal comes first: loading may have to download or compile."""
    loading = node.worker.prepare(node.load_estimator)
    notice_due = time.monotonic() + _SLOW_START_SECONDS
    while not stopping.is_set():
        if wait([loading], _POLL_SECONDS).done:
            return loading.result()
        if time.monotonic() > notice_due:
            node.get_logger().info("still loading the model: a first start compiles it, and may download weights")
            notice_due = math.inf
    return None


def _serve(node: OmniStereoNode, stopping: threading.Event) -> None:
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    while not stopping.is_set():
        try:
            executor.spin_once(timeout_sec=_POLL_SECONDS)
        except (MemoryError, RuntimeError) as error:
            node.recover_from(error)
        if node.status.silence.lost_connection:
            return node.log.warn("the cameras have been silent since this process was held up: joining ROS anew")
