"""Leaving very large frames in the middleware while the model is busy."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup

LARGE_BYTES = 8_000_000  # more than 1920 × 960 RGBA


class Intake(ReentrantCallbackGroup):
    """The cameras' callback group. rclpy holds Python's lock while it copies a message, which stalls every operation
    of the network: at 4K and 30 Hz, reading frames that are then dropped makes it three times slower.

    The executor must be woken when `is_busy` turns false.
    """

    def __init__(self, is_busy: Callable[[], bool]):
        super().__init__()
        self.frame_bytes = 0  # in the newest pair
        self._is_busy, self._was_paused = is_busy, [False, False]
        self._last: list[tuple[int, int] | None] = [None, None]  # a stamp, and when it was read
        self._gaps = [deque[int](maxlen=5) for _ in range(2)]

    def can_execute(self, entity: Any) -> bool:
        if paused := self.frame_bytes >= LARGE_BYTES and self._is_busy():
            self._was_paused = [True, True]
        return not paused

    def unread_before(self, camera: int, stamp: int) -> int:
        """How many frames, by their stamps, the middleware replaced during a pause. Call with every message."""
        now, gaps = time.monotonic_ns(), self._gaps[camera]
        last_stamp, last_read = self._last[camera] or (stamp, now)
        gap, after_pause = stamp - last_stamp, self._was_paused[camera]
        self._last[camera], self._was_paused[camera] = (stamp, now), False
        if not after_pause and gap > 0:
            gaps.append(gap)
        period = min(gaps, default=0)  # the longer gaps hide a lost frame
        plausible = after_pause and period and 0 < gap < now - last_read + 10**9  # not a jump of the clock
        return max(round(gap / period) - 1, 0) if plausible else 0
