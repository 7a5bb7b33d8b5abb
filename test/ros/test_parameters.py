"""Parameters, given at the start and while the node runs."""

import subprocess

import numpy as np
import pytest
from live_node import call, cloud_of, set_parameter, start
from rcl_interfaces.srv import DescribeParameters
from scenery import assert_targets_found

from dfi_omnistereo_ros.messages.decoding import depth_of
from dfi_omnistereo_ros.tools.harness import Client, node_command


def test_parameters_are_described_checked_and_live(client, pair):
    (described,) = call(
        client, DescribeParameters, "describe_parameters", DescribeParameters.Request(names=["min_confidence"])
    ).descriptors
    assert described.description and described.floating_point_range[0].to_value == 1
    for name, value in (
        ("min_confidence", 2.0),
        ("iterations", -1),
        ("max_range", "far"),
        ("min_range", 50),
        ("baseline", 0.3),
    ):
        assert not set_parameter(client, name, value).successful, name
    assert set_parameter(client, "max_range", 2).successful
    client.ask(*pair)
    assert np.nanmax(depth_of(client.latest["depth"])) <= 2
    assert set_parameter(client, "max_range", 20.0).successful


def test_the_back_end_is_a_parameter(pair):
    pytest.importorskip("onnxruntime")
    with start(namespace="exported", backend="onnx", device="cpu"), Client(("points",), "exported") as client:
        client.ask(*pair, timeout=180)
        assert_targets_found(cloud_of(client))
        assert client.report()["backend"] == "onnx"


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({}, "baseline"),
        ({"baseline": 191}, "millimetres"),
        ({"baseline": 0.2, "resolution": 3.0}, "resolution"),
        ({"baseline": 0.2, "backend": "caffe"}, "onnx or tensorrt"),
    ],
)
def test_bad_parameters_end_it_with_one_line(parameters, cause):
    result = subprocess.run(node_command(**parameters), capture_output=True, text=True, timeout=120)
    (line,) = [line for line in result.stderr.splitlines() if "still loading" not in line]
    assert result.returncode == 1 and cause in line


@pytest.mark.parametrize(
    "text",
    [
        "baseline: 0.2\n",  # without the node's name and ros__parameters
        "/**:\n  ros__parameters:\n\tbaseline: 0.2\n",
        "/**:\n  ros__parameters:\n    elevation_deg: [-60, 60.0]\n",
        None,
    ],
)
def test_a_malformed_or_missing_parameter_file_is_named_in_one_line(tmp_path, text):
    path = tmp_path / "my parameters.yaml"
    if text:
        path.write_text(text)
    result = subprocess.run(node_command("--params-file", str(path)), capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ") and path.name in line and "config/omnistereo.yaml" in line
