"""How long each camera has been silent, counting only the time in which the node could have read a frame."""

SILENT_SECONDS = 3.0  # after which a camera counts as silent
_STALL_SECONDS = 1.0  # between two ticks: the process itself was not running
_QUEUED_FRAMES = 36  # more than can have been waiting in the middleware during a stall


class SilenceTimer:
    """Its clock stands still while the process is stalled or leaves frames unread, so no camera is blamed for that."""

    def __init__(self, now: float) -> None:
        self._last_tick = now
        self._clock = 0.0
        self._last_frame = [0.0, 0.0]
        self._last_pair = 0.0
        self._has_had_frames = False
        self._frames_to_recovery = 0

    def tick(self, now: float, reading: bool, publishing: list[bool]) -> None:
        """Call several times a second. `publishing` says for each camera whether its topic has a publisher."""
        elapsed = now - self._last_tick
        self._last_tick = now
        stalled = elapsed > _STALL_SECONDS
        if stalled and self._has_had_frames:
            self._frames_to_recovery = _QUEUED_FRAMES
        if reading and not stalled:
            self._clock += elapsed
        for camera, has_publisher in enumerate(publishing):
            if stalled or not has_publisher:
                self._last_frame[camera] = self._clock
                self._last_pair = self._clock

    def count_frame(self, camera: int) -> None:
        if self.is_silent(camera):  # no pair could have formed meanwhile
            self._last_pair = self._clock
        self._last_frame[camera] = self._clock
        self._has_had_frames = True
        self._frames_to_recovery = max(self._frames_to_recovery - 1, 0)

    def count_pair(self) -> None:
        self._last_pair = self._clock

    def is_silent(self, camera: int) -> bool:
        return self._clock - self._last_frame[camera] > SILENT_SECONDS

    @property
    def never_pairs(self) -> bool:
        """Both cameras have gone on sending, long after the last pair."""
        return min(self._last_frame) - self._last_pair > SILENT_SECONDS

    @property
    def lost_connection(self) -> bool:
        """Fast DDS replaces the shared-memory port of a stalled process, and now and then leaves it listening on the
        old one for good. Silence without a stall is no sign of that: a bag may be paused."""
        return self._frames_to_recovery > 0 and self.is_silent(0) and self.is_silent(1)
