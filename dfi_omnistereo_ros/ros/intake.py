"""Leaving very large frames in the middleware while the model is busy."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

LARGE_BYTES = 8_000_000  # more than 1920 × 960 RGBA
# Reading resumes near a frame's usual end, so that a fresh pair is ready. It stops again for a frame that is late,
# which the reading would only make later.
_RESUME_SHARE, _LATE_SHARE = 0.9, 1.2
_ALWAYS = (-math.inf, math.inf)


class Intake(ReentrantCallbackGroup):
    """The cameras' callback group. rclpy holds Python's lock while it copies a message, which stalls every operation
    of the network: at 4K and 30 Hz, reading frames that are then dropped makes it three times slower."""

    def __init__(self, node: Node):
        super().__init__()
        self._reading_window, self._seconds = _ALWAYS, deque([0.0], maxlen=5)
        self._wake = node.create_guard_condition(lambda: None)
        self._stamps: list[int | None] = [None, None]
        self._gaps, self._was_paused = [deque[int](maxlen=5) for _ in range(2)], [False, False]

    def can_execute(self, entity: Any) -> bool:
        resume, late = self._reading_window
        return resume <= time.monotonic() < late

    @contextmanager
    def paused_for(self, frame_bytes: int) -> Iterator[None]:
        """Around the work on one pair."""
        if frame_bytes < LARGE_BYTES:
            yield
            return
        start, usual = time.monotonic(), median(self._seconds)
        resume, late = start + _RESUME_SHARE * usual, start + _LATE_SHARE * usual
        self._reading_window, self._was_paused = (resume, late), [True, True]
        timer = threading.Timer(resume - start, self._wake.trigger)
        try:
            timer.start()
            yield
            self._seconds.append(time.monotonic() - start)
        finally:
            timer.cancel()
            if time.monotonic() > late:
                self._was_paused = [True, True]
            self._reading_window = _ALWAYS
            self._wake.trigger()

    def unread_before(self, camera: int, stamp: int) -> int:
        """How many frames, by their stamps, the middleware replaced during a pause. Call with every message."""
        last, gaps = self._stamps[camera], self._gaps[camera]
        gap = 0 if last is None else stamp - last
        after_pause, self._was_paused[camera], self._stamps[camera] = self._was_paused[camera], False, stamp
        if not after_pause and gap > 0:
            gaps.append(gap)
        period = min(gaps, default=0)  # the longer gaps hide a lost frame
        plausible = after_pause and period and 0 < gap < (self._seconds[-1] + 1) * 1e9  # not a jump of the clock
        return max(round(gap / period) - 1, 0) if plausible else 0
