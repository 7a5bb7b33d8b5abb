"""Noticing that the middleware has stopped delivering."""

_HELD_UP_SECONDS, _SILENT_SECONDS = 1.0, 3.0
_PROOF_FRAMES = 10  # more than can have been queued before the hold-up


class Hearing:
    """Fast DDS replaces the shared-memory port of a process that is held up, as by swapping, and now and then leaves
    it listening on the old one for good. Silence alone is no sign of that: a bag may be paused."""

    def __init__(self) -> None:
        self._frames, self._in_doubt_until = 0, 0
        self._last_look = self._silent_since = 0.0

    def look(self, now: float, frames: int, expecting: bool) -> None:
        """Call several times a second, with the count of frames so far and whether one could be read now."""
        held_up = now - self._last_look > _HELD_UP_SECONDS
        if held_up and self._frames:
            self._in_doubt_until = frames + _PROOF_FRAMES
        if held_up or frames != self._frames or not expecting:
            self._silent_since = now
        self._last_look, self._frames = now, frames

    @property
    def lost(self) -> bool:
        return self._frames < self._in_doubt_until and self._last_look - self._silent_since > _SILENT_SECONDS
