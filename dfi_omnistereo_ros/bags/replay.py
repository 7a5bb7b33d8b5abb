"""Every pair of a recording, through the node's pairing rule and estimator."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from tqdm import tqdm

from ..depth.configuration import make_estimator
from ..depth.frame import Frame
from ..errors import InputError
from ..messages.conversion import COMPRESSED, IMAGE
from ..messages.pairing import Pair, Pairer
from ..messages.processor import images_of, offer
from ..settings import Settings
from .recordings import Record, Recording

log = logging.getLogger(__name__)


class Result(NamedTuple):
    frame: Frame
    pair: Pair
    time: int  # when the pair was complete in the recording
    seconds: float  # from its messages to depth


class Replay:
    def __init__(self, recording: Recording, settings: Settings, top: str | None, bottom: str | None):
        self.recording, self.settings = recording, settings
        self.cameras = (
            recording.choose(top, (IMAGE, COMPRESSED), "--top", ("top", "upper")),
            recording.choose(bottom, (IMAGE, COMPRESSED), "--bottom", ("bottom", "lower")),
        )
        if self.cameras[0] == self.cameras[1]:
            raise InputError(f"the top and the bottom topic are both {self.cameras[0]}")
        self.pairer, self.faults, self.done = Pairer[Any](0, depth=32), Counter[str](), 0

    def _fault(self, error: InputError) -> None:
        cause = str(error)
        if cause not in self.faults and len(self.faults) < 10:
            log.warning(f"frame dropped: {cause}")
        self.faults[cause] += 1

    def pairs(
        self, others: Collection[str] = (), on_other: Callable[[Record], None] = print
    ) -> Iterator[tuple[Pair, int]]:
        """With the time of each. Records of the topics `others` go to `on_other`, in their place in the recording."""
        topics, moment, count = {*self.cameras, *others}, 0, 0
        for record in tqdm(self.recording.read(topics), total=self.recording.count(topics), unit="msg", disable=None):
            moment = record.time
            try:
                if record.topic not in self.cameras:
                    on_other(record)
                    continue
                ready = offer(self.pairer, self.cameras.index(record.topic), record.message(), self.settings)
            except InputError as error:
                self._fault(error)
                continue
            count += len(ready)
            yield from ((pair, moment) for pair in ready)
        last = self.pairer.flush()
        if not (count or last):
            raise InputError(
                f"no stamps of {' and '.join(self.cameras)} match: their skew of"
                f" {(self.pairer.skew or 0) / 1e6:+.0f} ms is past --max-skew; set it, --top-delay or --bottom-delay"
            )
        yield from ((pair, moment) for pair in last)

    def results(self, others: Collection[str] = (), on_other: Callable[[Record], None] = print) -> Iterator[Result]:
        estimator = make_estimator(self.settings)
        for pair, moment in self.pairs(others, on_other):
            start = time.perf_counter()
            try:
                frame = estimator(*images_of(pair))
            except InputError as error:
                self._fault(error)
                continue
            self.done += 1
            yield Result(frame.finished(), pair, moment, time.perf_counter() - start)
        if not self.done:
            raise InputError(f"no pair gave depth: {self.faults.most_common(1)[0][0]}")

    def summary(self) -> str:
        refused, alone = self.faults.total(), self.pairer.unpaired
        return f"{self.done} pairs gave depth, {refused} were refused, {alone} frames had no partner"
