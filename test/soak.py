"""Feeds the real node at 30 Hz through corrupt messages, camera restarts and clock jumps.

Usage: python test/soak.py [SECONDS [WIDTH]]     (600 and 3840 by default)
"""

import copy
import sys
import time
from contextlib import ExitStack
from itertools import cycle

import cv2
import numpy as np

from dfi_omnistereo_ros.tools.demo import BASELINE, render_walk
from dfi_omnistereo_ros.tools.harness import Client, NodeProcess, image_message, keep_traffic_private, node_command

RATE = 30
FAULTS = (
    "short buffer",
    "restart",
    "clock back",
    "unknown encoding",
    "smaller images",
    "clock ahead",
    "best-effort restart",
    "silent camera",
    "new driver",
)


def soak(seconds, width, calm=3.0):
    """Returns the seconds from the end of each fault to the next cloud, and the node's memory after each."""
    shot = render_walk(1, min(width, 1920))[0]
    good, small = ([image_message(cv2.resize(view, (w, w // 2))) for view in shot[:2]] for w in (width, width // 2))
    short = copy.deepcopy(good[0])
    short.data = short.data[:1000]
    unknown = copy.deepcopy(good[0])
    unknown.encoding = "h264"
    bad = {
        "short buffer": (short, good[1]),
        "unknown encoding": (unknown, good[1]),
        "smaller images": small,
        "silent camera": (good[0], None),
    }
    recoveries = []
    memory = []
    offset = 0

    def feed(pair, duration):
        """Returns the delay of the first cloud made from these frames."""
        start = time.time_ns()
        stamps = set()
        client.arrivals.clear()
        while (elapsed := (time.time_ns() - start) / 1e9) < duration:
            stamps.add(driver.send(*pair, stamp=time.time_ns() + offset))
            client.spin(len(stamps) / RATE - elapsed)
        return min(
            [(arrival - start) / 1e9 for stamp, arrival in client.arrivals["points"] if stamp in stamps], default=np.inf
        )

    with NodeProcess(node_command(baseline=BASELINE, model="lite")) as node, Client() as client, ExitStack() as cameras:
        client.ask(*good)
        client.stop_cameras()
        driver = cameras.enter_context(Client(()))  # a DDS participant of its own, which the node has to discover
        end = time.monotonic() + seconds
        for fault in cycle(FAULTS):
            if fault in bad:
                feed(bad[fault], 0.7)
            elif fault == "new driver":
                cameras.close()
                driver = cameras.enter_context(Client(()))
            elif "restart" in fault:
                driver.restart_cameras(reliable=fault == "restart")
            else:
                offset += 10**9 * (3600 if fault == "clock ahead" else -4000)
            recoveries.append((fault, feed(good, calm)))
            assert node.process.poll() is None, node.log
            memory.append(node.memory_mb)
            if time.monotonic() > end and len(memory) >= len(FAULTS):
                break
        assert node.stop() == 0 and "Traceback" not in node.log, node.log
    return recoveries, memory


if __name__ == "__main__":
    keep_traffic_private()
    recoveries, memory = soak(*map(int, (sys.argv[1:] + ["600", "3840"][len(sys.argv) - 1 :])))
    for name in FAULTS:
        delays = [delay for fault, delay in recoveries if fault == name]
        print(f"{name:20s} {len(delays):3d} times, back after {np.median(delays):.2f} s (worst {max(delays):.2f} s)")
    quarters = [np.median(part) for part in np.array_split(memory, 4)]
    print("memory by quarter, MB:", *(f"{value:.0f}" for value in quarters))
    sys.exit(int(max(delay for _, delay in recoveries) > 1 or quarters[3] > 1.05 * quarters[1]))
