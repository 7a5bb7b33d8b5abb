"""What the node has been doing, and why nothing comes out when nothing does."""

import statistics
import time
from collections import deque
from dataclasses import dataclass, field

OK, WARN, ERROR = range(3)
_WINDOW = 3.0  # seconds over which rates are taken, and after which a fault or a silence counts as over or real
_REMEMBERED = 400


class Rate:
    def __init__(self) -> None:
        self.total = 0
        self._times: deque[float] = deque(maxlen=_REMEMBERED)

    def tick(self, count: int = 1) -> None:
        self.total += count
        self._times.extend([time.monotonic()] * min(count, _REMEMBERED))

    @property
    def hz(self) -> float:
        now = time.monotonic()
        recent = [moment for moment in list(self._times) if now - moment < _WINDOW]
        if len(recent) < 2:
            return len(recent) / _WINDOW
        return (len(recent) - 1) / max(recent[-1] - recent[0], now - recent[1], 1e-3)


@dataclass
class Status:
    cameras: tuple[Rate, Rate] = field(default_factory=lambda: (Rate(), Rate()))
    pairs: Rate = field(default_factory=Rate)
    outputs: Rate = field(default_factory=Rate)
    latencies: deque[float] = field(default_factory=lambda: deque(maxlen=30))  # from a pair's arrival to its outputs
    superseded: int = 0  # pairs that a newer one replaced
    refused: Rate = field(default_factory=Rate)
    fault: str = ""  # why the last frame was refused, until one is served
    notice: tuple[str, float] = ("", -_WINDOW)  # the last warning, and when
    listened_to: bool = False

    def verdict(self, silent: list[str], skew: int | None, max_skew: float, busy: bool) -> tuple[int, str]:
        """`silent` names the camera topics without a publisher."""
        if self.fault and (self.refused.hz or self.pairs.hz):
            return ERROR, self.fault
        top, bottom = (camera.hz for camera in self.cameras)
        flowing = busy or self.outputs.hz  # large frames stay unread, and uncounted, for as long as the model takes
        if not (flowing or (top and bottom)):
            if silent:
                return ERROR, f"nothing publishes images on {' or '.join(silent)}"
            idle = " or ".join(name for name, hz in (("top", top), ("bottom", bottom)) if not hz)
            return (
                ERROR,
                f"no frames arrive from the {idle} camera (a best-effort driver needs the shipped Fast DDS profile)",
            )
        if not (flowing or self.pairs.hz):
            return ERROR, (
                f"stamps never match: top {top:.1f} Hz, bottom {bottom:.1f} Hz, skew {(skew or 0) / 1e6:+.0f} ms"
                f" is past max_skew ({max_skew * 1e3:.0f} ms); set top_delay, bottom_delay or max_skew"
            )
        if time.monotonic() - self.notice[1] < _WINDOW:
            return WARN, self.notice[0]
        return OK, "publishing" if self.listened_to else "ready; no output has a listener"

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
