"""Every pair of a recording, through the node's pairing rule and estimator."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..depth.frame import Frame
from ..depth.odometry import Odometry
from ..errors import InputError
from ..geometry.rig import Rig
from ..messages.conversion import COMPRESSED, IMAGE
from ..messages.pairing import Pair
from ..messages.processor import Images, Processor, frame_id_of, images_of
from ..messages.transforms import TransformTree
from ..settings import Settings
from .recordings import Record, Recording

_RECORDS_AHEAD = 4  # that are read while the network runs
_MAX_HELD = 64  # other records between two pairs, beyond which the first pair is not held back for the second

log = logging.getLogger(__name__)


class Result(NamedTuple):
    frame: Frame
    pair: Pair
    time: int  # when the pair was complete in the recording
    seconds: float  # from its messages to depth


class _Decoding(NamedTuple):
    pair: Pair
    time: int
    job: Future[tuple[Images, float]]


class Replay:
    def __init__(self, recording: Recording, settings: Settings, top: str | None, bottom: str | None):
        self.recording = recording
        self.settings = settings
        self.cameras = (
            recording.choose(top, (IMAGE, COMPRESSED), "--top", ("top", "upper")),
            recording.choose(bottom, (IMAGE, COMPRESSED), "--bottom", ("bottom", "lower")),
        )
        if self.cameras[0] == self.cameras[1]:
            raise InputError(f"the top and the bottom topic are both {self.cameras[0]}")
        self.processor = Processor(settings)
        self.faults = Counter[str]()
        self.done = 0
        self._product = "depth"
        self._lost = 0
        self._mounts: TransformTree | None = None

    def pairs(self) -> Iterator[tuple[Pair, int]]:
        """With the time of each. Give them to `processor` as they come, and the pairing follows the cameras' delay."""
        return (event for event in self._events(()) if not isinstance(event, Record))

    def results(self, others: Collection[str] = (), on_other: Callable[[Record], None] = print) -> Iterator[Result]:
        """Records of the topics `others` go to `on_other`, in their place in the recording."""

        def depth(pair: Pair, images: Images) -> Frame:
            return self.processor.depth(pair, images).finished()

        return (Result(*computed) for computed in self._computed(depth, others, on_other))

    def poses(
        self, others: Collection[str] = (), on_other: Callable[[Record], None] = print
    ) -> Iterator[tuple[Odometry, Pair, int]]:
        """As `results`, with the odometry alone. That leaves out the network."""
        self._product = "a pose"
        return (computed[:3] for computed in self._computed(self.processor.inspect, others, on_other))

    def _computed[T](
        self, step: Callable[[Pair, Images], T], others: Collection[str], on_other: Callable[[Record], None]
    ) -> Iterator[tuple[T, Pair, int, float]]:
        estimator = self.processor.estimator  # a bad model is an error of the command, not a fault of each pair
        for event in self._decoded_ahead(self._events(others)):
            try:
                if isinstance(event, Record):
                    on_other(event)
                    continue
                images, seconds = event.job.result()
                start = time.perf_counter()
                computed = step(event.pair, images)
            except InputError as error:
                self._fault(error)
                continue
            self.done += 1
            self._lost += estimator.odometry.lost
            yield computed, event.pair, event.time, seconds + time.perf_counter() - start
        if not self.done:
            raise InputError(f"no pair gave {self._product}: {self.faults.most_common(1)[0][0]}")

    def base_from_camera(self, pair: Pair) -> np.ndarray | None:
        """By the recording's /tf_static, if the settings name a base frame."""
        if not self.settings.base_frame:
            return None
        if self._mounts is None:
            self._mounts = TransformTree()
            for record in self.recording.read(["/tf_static"]):
                self._mounts.add(record.message())
        return self._mounts.from_body_of(self.settings.base_frame, frame_id_of(pair, self.settings))

    def summary(self) -> str:
        processor = self.processor
        text = f"{self.done} pairs gave {self._product}, {self.faults.total()} were refused"
        text += f", {processor.pairer.unpaired} frames had no partner"
        if self._lost:
            text += f"; the odometry was lost in {self._lost}"
        if processor.delay is not None:
            text += f"; the top camera's delay is {processor.delay * 1e3:+.0f} ms against the bottom one's"
        return text

    def _events(self, others: Collection[str]) -> Iterator[Record | tuple[Pair, int]]:
        """The pairs, and the records of `others` between them."""
        topics = {*self.cameras, *others}
        moment = 0
        count = 0
        records = _read_ahead(self.recording.read(topics))
        for record in tqdm(records, total=self.recording.count(topics), unit="msg", disable=None):
            moment = record.time
            if record.topic not in self.cameras:
                yield record
                continue
            try:
                ready = self.processor.offer(self.cameras.index(record.topic), record.message(), moment)
            except InputError as error:
                self._fault(error)
                continue
            count += len(ready)
            yield from ((pair, moment) for pair in ready)
        last = self.processor.pairer.flush()
        if not (count or last):
            raise InputError(
                f"no stamps of {' and '.join(self.cameras)} match: their skew of"
                f" {(self.processor.pairer.skew or 0) / 1e6:+.0f} ms is past --max-skew;"
                " set it, --top-delay or --bottom-delay"
            )
        yield from ((pair, moment) for pair in last)

    def _decoded_ahead(self, events: Iterable[Record | tuple[Pair, int]]) -> Iterator[Record | _Decoding]:
        """The events in their order. While the caller works on one pair, a thread decodes the next."""
        held: list[Record | _Decoding] = []
        decode = partial(_decode, rig=self.processor.estimator.rig)
        with ThreadPoolExecutor(1, "decoding") as decoder:
            for event in events:
                upcoming = event if isinstance(event, Record) else _Decoding(*event, decoder.submit(decode, event[0]))
                if isinstance(upcoming, _Decoding) or len(held) > _MAX_HELD:
                    yield from held
                    held.clear()
                held.append(upcoming)
            yield from held

    def _fault(self, error: InputError) -> None:
        cause = str(error)
        if cause not in self.faults and len(self.faults) < 10:
            log.warning(f"frame dropped: {cause}")
        self.faults[cause] += 1


def _decode(pair: Pair, rig: Rig) -> tuple[Images, float]:
    start = time.perf_counter()
    return images_of(pair, rig), time.perf_counter() - start


def _read_ahead(records: Iterator[Record]) -> Iterator[Record]:
    """Reading decompresses bags and decodes videos. One thread does it all, as a database belongs to its thread."""

    def read() -> Generator[Record, None, None]:
        yield from records

    source = read()
    with ThreadPoolExecutor(1, "reading") as reader:
        try:
            ahead = deque(reader.submit(next, source, None) for _ in range(_RECORDS_AHEAD))
            while (record := ahead.popleft().result()) is not None:
                ahead.append(reader.submit(next, source, None))
                yield record
        finally:
            reader.submit(source.close)
