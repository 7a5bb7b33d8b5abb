"""For tests of the real node, in another process, over DDS."""

import time

import cv2
import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from scenery import BASELINE

from dfi_omnistereo_ros.depth.cloud import POINT
from dfi_omnistereo_ros.messages.decoding import rgb_of
from dfi_omnistereo_ros.tools.harness import NodeProcess, image_message, node_command

MS = 10**6


def start(*ros_arguments, namespace, **parameters):
    return NodeProcess(
        node_command(
            "-r", f"__ns:=/{namespace}", *ros_arguments, **{"baseline": BASELINE, "model": "lite", **parameters}
        )
    )


def enlarged(pair):
    """Frames of 8.6 MB, which the node leaves unread while it is busy."""
    return [image_message(cv2.resize(rgb_of(message), (2400, 1200))) for message in pair]


def cloud_of(client):
    return np.frombuffer(client.latest["points"].data, POINT)


def call(client, kind, service, request):
    caller = client.node.create_client(kind, f"omnistereo/{service}")
    assert caller.wait_for_service(20)
    for _ in range(5):  # an answer is lost if the node has not discovered the caller yet
        future = caller.call_async(request)
        if client.spin(4, future.done):
            return future.result()
    raise AssertionError(f"{service} did not answer")


def set_parameter(client, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return call(client, SetParameters, "set_parameters", request).results[0]


def complaint(client, pair, words, **timing):
    """Plays the pair until /diagnostics says `words`; no output may come of it."""
    first = time.time_ns()
    for _ in range(30):
        client.play([pair], 5, 0.5, **timing)
        if words in (report := client.report()).get("message", ""):
            assert report["level"] == 2 and not [stamp for stamp, _ in client.arrivals["points"] if stamp >= first]
            return report["message"]
    raise AssertionError(f"{words!r} was never reported: {report}")
