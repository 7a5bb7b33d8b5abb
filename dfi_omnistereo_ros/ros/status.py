"""What the node has been doing, and why nothing comes out when nothing does."""

import statistics
import time
from collections import deque

from .silence import SilenceTimer

OK = 0
WARN = 1
ERROR = 2
CAMERAS = ("top", "bottom")
WINDOW_SECONDS = 3.0  # over which rates are taken, and after which a fault or a warning counts as over
_REMEMBERED_EVENTS = 400


class Rate:
    def __init__(self) -> None:
        self.total = 0
        self._times: deque[float] = deque(maxlen=_REMEMBERED_EVENTS)

    def tick(self, count: int = 1) -> None:
        self.total += count
        self._times.extend([time.monotonic()] * min(count, _REMEMBERED_EVENTS))

    @property
    def hz(self) -> float:
        now = time.monotonic()
        recent = [moment for moment in list(self._times) if now - moment < WINDOW_SECONDS]
        if len(recent) < 2:
            return len(recent) / WINDOW_SECONDS
        return (len(recent) - 1) / max(recent[-1] - recent[0], now - recent[1], 1e-3)


class Status:
    def __init__(self) -> None:
        self.cameras = (Rate(), Rate())
        self.pairs = Rate()
        self.outputs = Rate()
        self.refused = Rate()
        self.silence = SilenceTimer(time.monotonic())
        self.latencies: deque[float] = deque(maxlen=30)  # from a pair's arrival to its outputs
        self.superseded = 0  # pairs that a newer one replaced
        self.fault = ""  # why the last frame was refused, until one is served
        self.has_listener = False

    def count_frame(self, camera: int, unread: int) -> None:
        self.cameras[camera].tick(1 + unread)
        self.silence.count_frame(camera)

    def count_pair(self) -> None:
        self.pairs.tick()
        self.silence.count_pair()

    def summary(self, unpublished: list[str], skew: int | None, tolerance: int, warnings: list[str]) -> tuple[int, str]:
        """The level and the text for /diagnostics. `unpublished` names the camera topics without a publisher.

        `skew` and `tolerance` are the pairing's, in nanoseconds.
        """
        if self.fault and (self.refused.hz or self.pairs.hz):
            return ERROR, self.fault
        if unpublished and not (self.pairs.hz or self.outputs.hz):
            return ERROR, f"nothing publishes images on {' or '.join(unpublished)}"
        if silent := [name for camera, name in enumerate(CAMERAS) if self.silence.is_silent(camera)]:
            return ERROR, (
                f"no frames arrive from the {' or '.join(silent)} camera"
                " (a best-effort driver needs the shipped Fast DDS profile)"
            )
        if self.silence.never_pairs:
            return ERROR, (
                f"stamps never match: top {self.cameras[0].hz:.1f} Hz, bottom {self.cameras[1].hz:.1f} Hz,"
                f" skew {(skew or 0) / 1e6:+.0f} ms is over the {tolerance / 1e6:.0f} ms that a pair may have;"
                " set top_delay, bottom_delay or max_skew"
            )
        if warnings:
            return WARN, "; ".join(warnings)
        if not self.pairs.total:
            return WARN, "waiting for the first pair of frames"
        return OK, "publishing" if self.has_listener else "ready; no output has a listener"

    def figures(self) -> dict[str, str]:
        latencies = list(self.latencies) or [float("nan")]
        return {
            "top_rate_hz": f"{self.cameras[0].hz:.1f}",
            "bottom_rate_hz": f"{self.cameras[1].hz:.1f}",
            "output_rate_hz": f"{self.outputs.hz:.1f}",
            "latency_ms": f"{statistics.median(latencies) * 1e3:.0f}",
            "top_frames": str(self.cameras[0].total),
            "bottom_frames": str(self.cameras[1].total),
            "pairs": str(self.pairs.total),
            "dropped_superseded": str(self.superseded),
            "dropped_refused": str(self.refused.total),
        }
