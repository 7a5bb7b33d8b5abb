"""Leaving very large frames in the middleware while the model is busy."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup

LARGE_BYTES = 8_000_000  # more than 1920 × 960 RGBA
_SECOND = 10**9


class _UnreadCounter:
    """Tells from one camera's stamps how many frames the middleware replaced during a pause."""

    def __init__(self) -> None:
        self.was_paused = False
        self._last_stamp: int | None = None
        self._last_read = 0
        self._gaps = deque[int](maxlen=5)

    def count(self, stamp: int) -> int:
        now = time.monotonic_ns()
        gap = 0 if self._last_stamp is None else stamp - self._last_stamp
        clock_jumped = not 0 < gap < now - self._last_read + _SECOND
        after_pause = self.was_paused
        self.was_paused = False
        self._last_stamp = stamp
        self._last_read = now
        if not after_pause and gap > 0:
            self._gaps.append(gap)
        if not after_pause or clock_jumped or not self._gaps:
            return 0
        period = min(self._gaps)  # the longer gaps hide a lost frame
        return max(round(gap / period) - 1, 0)


class Intake(ReentrantCallbackGroup):
    """The cameras' callback group. rclpy holds Python's lock while it copies a message, which stalls every operation
    of the network: at 4K and 30 Hz, reading frames that are then dropped makes it three times slower.

    The executor must be woken when `is_busy` turns false.
    """

    def __init__(self, is_busy: Callable[[], bool]):
        super().__init__()
        self.frame_bytes = 0  # in the newest pair
        self._is_busy = is_busy
        self._counters = (_UnreadCounter(), _UnreadCounter())

    def is_paused(self) -> bool:
        return self.frame_bytes >= LARGE_BYTES and self._is_busy()

    def can_execute(self, entity: Any) -> bool:
        paused = self.is_paused()
        for counter in self._counters:
            counter.was_paused |= paused
        return not paused

    def unread_before(self, camera: int, stamp: int) -> int:
        """How many frames were never read between this one and the last. Call with every message."""
        return self._counters[camera].count(stamp)
