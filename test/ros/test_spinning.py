"""The process outlives faults, and ends when it is told to."""

import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from live_node import complaint, set_parameter, start
from scenery import BASELINE
from soak import soak

from dfi_omnistereo_ros.messages.decoding import depth_of
from dfi_omnistereo_ros.tools.harness import Client, NodeProcess, image_message, node_command


@contextmanager
def memory_limit(node, spare_mb):
    process = psutil.Process(node.process.pid)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + spare_mb * 2**20, psutil.RLIM_INFINITY))
    yield
    assert node.process.poll() is None, node.log
    process.rlimit(psutil.RLIMIT_DATA, (psutil.RLIM_INFINITY,) * 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_at_the_moment_of_ready_ends_it(number):
    command = node_command("-r", "__ns:=/stopped", baseline=BASELINE, model="lite")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as node:
        try:
            assert any("ready" in line for line in node.stdout)
            node.send_signal(number)
            assert node.wait(30) == 0
            assert "Traceback" not in node.stdout.read()
        finally:
            node.kill()


def test_a_slow_start_is_explained_and_a_signal_ends_it(tmp_path):
    os.mkfifo(rig := tmp_path / "rig.yaml")  # reading it blocks, as a download may
    with NodeProcess(node_command("-r", "__ns:=/loading", rig=rig), until="still loading") as node:
        assert node.stop() == 0 and "Traceback" not in node.log


def test_a_node_cut_off_by_a_stall_joins_again_and_keeps_its_parameters(pair):
    with start(namespace="stalled") as node:
        with Client(("points",), "stalled") as client:
            client.ask(*pair)
            assert set_parameter(client, "max_range", 2.5).successful
        # As Fast DDS does by mistake: the node listens on ports that no sender can find.
        locks = [file.path for file in psutil.Process(node.process.pid).open_files()]
        ports = [Path(lock.removesuffix("_el")) for lock in locks if "_port" in lock and lock.endswith("_el")]
        if not ports:
            pytest.skip("this middleware has no shared-memory ports")
        node.process.send_signal(signal.SIGSTOP)
        for port in ports:
            port.unlink()
        time.sleep(1.2)
        node.process.send_signal(signal.SIGCONT)
        with Client(("depth",), "stalled") as client:
            client.ask(*pair)
            assert np.nanmax(depth_of(client.latest["depth"])) <= 2.5
        assert node.stop() == 0 and node.log.count("joining ROS anew") == 1 and "Traceback" not in node.log, node.log


def test_running_out_of_memory_costs_frames_and_not_the_node(targets):
    huge = [image_message(cv2.resize(image, (1920, 960))) for image in targets[:2]]
    settings = {"device": "cpu", "precision": "fp32", "resolution": 0.25}  # in 8 bits a full frame may still fit
    with start(namespace="memory", **settings) as node, Client(("points",), "memory") as client:
        client.ask(*huge)
        assert set_parameter(client, "resolution", 1.0).successful
        with memory_limit(node, spare_mb=20):
            message = complaint(client, huge, "inference failed: ")
        assert re.search("MemoryError|alloc|could not create a primitive|Insufficient memory", message), message
        client.ask(*huge)


def test_no_memory_to_take_a_frame_costs_only_that_frame(pair):
    with start(namespace="taking", device="cpu", resolution=0.25) as node, Client(("points",), "taking") as client:
        client.ask(*pair)
        with memory_limit(node, spare_mb=130):  # taking a message needs four copies of it, here of 57 MB
            client.cameras[0].publish(image_message(np.zeros((3072, 6144, 3), np.uint8)))
            assert client.spin(30, lambda: "reading failed" in node.log), node.log
        client.ask(*pair)


def test_a_short_soak():
    recoveries, memory = soak(0, 640, calm=2.5)
    assert all(np.isfinite(delay) for _, delay in recoveries), recoveries
    assert memory[-1] < 1.25 * memory[0]
