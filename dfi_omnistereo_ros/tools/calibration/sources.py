"""Where calibration gets its pairs: image files, or a recording."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ...bags.replay import Replay
from ...calibration.matching import Images
from ...depth.estimator import DepthEstimator
from ...errors import InputError
from ...files import PathLike
from ...geometry.alignment import Alignment
from ...geometry.rig import Rig
from ...images import read_image
from ...messages.pairing import Pair
from ...messages.processor import images_of

MAX_IMAGE_PAIRS = 32
SECONDS = 60.0  # of a recording that are used
_FIRST_SECONDS = 10.0
_FIRST_PAIRS = 4
_SAMPLES = 12


class Drive(NamedTuple):
    """What following the rig through a whole source showed."""

    samples: list[Images]  # spread over it
    alignment: Alignment | None = None  # free of the robot's motion; None where the pairs are no sequence
    delay: float | None = None  # seconds by which the top camera's stamps lag more than the bottom one's
    clock_offset: float = 0.0


class Source(Protocol):
    def first_pairs(self, rig: Rig) -> list[Images]:
        """A few, to find the mounting and the lenses from."""

    def follow(self, estimator: DepthEstimator) -> Drive: ...


class ImageFiles:
    def __init__(self, paths: Sequence[PathLike]):
        if len(paths) % 2:
            raise InputError(f"images come in pairs, top then bottom, and {len(paths)} were given")
        if len(paths) > 2 * MAX_IMAGE_PAIRS:
            raise InputError(f"{len(paths) // 2} pairs of images are past the limit of {MAX_IMAGE_PAIRS}")
        self._pairs = list(zip(map(read_image, paths[::2]), map(read_image, paths[1::2]), strict=True))

    def first_pairs(self, rig: Rig) -> list[Images]:
        return spread(self._pairs, 2 * _FIRST_PAIRS)

    def follow(self, estimator: DepthEstimator) -> Drive:
        return Drive(self._pairs)


class Recorded:
    def __init__(self, start: Callable[[], Replay]):
        """Each call of `start` plays the recording from its beginning."""
        self._start = start

    def first_pairs(self, rig: Rig) -> list[Images]:
        sampler = _Sampler(_FIRST_PAIRS)
        for pair in _pairs_within(self._start(), _FIRST_SECONDS):
            sampler.add(pair)
        return sampler.images(rig)

    def follow(self, estimator: DepthEstimator) -> Drive:
        replay = self._start()
        processor = replay.processor
        processor.estimator = estimator
        sampler = _Sampler(_SAMPLES)
        fault = None
        for pair in _pairs_within(replay, SECONDS):
            try:
                processor.inspect(pair)
                sampler.add(pair)
            except InputError as error:
                fault = error
        if fault and not sampler.pairs:
            raise fault
        return Drive(
            sampler.images(estimator.rig), estimator.aligner.alignment, processor.delay, processor.clock_offset
        )


class _Sampler:
    """An even choice from a sequence of unknown length, of which at most twice as many are ever held."""

    def __init__(self, count: int):
        self.pairs: list[Pair] = []
        self._count = count
        self._seen = 0
        self._stride = 1

    def add(self, pair: Pair) -> None:
        if self._seen % self._stride == 0:
            self.pairs.append(pair)
        self._seen += 1
        if len(self.pairs) == 2 * self._count:
            del self.pairs[1::2]
            self._stride *= 2

    def images(self, rig: Rig) -> list[Images]:
        """Those that can be decoded."""
        decoded = []
        faults = []
        for pair in spread(self.pairs, self._count):
            try:
                decoded.append(images_of(pair, rig))
            except InputError as error:
                faults.append(error)
        if not decoded:
            raise faults[0]
        return decoded


def _pairs_within(replay: Replay, seconds: float) -> Iterator[Pair]:
    start = None
    for pair, time in replay.pairs():
        start = time if start is None else start
        if time - start > seconds * 1e9:
            return
        yield pair


def spread[T](items: list[T], count: int) -> list[T]:
    return [items[index] for index in np.unique(np.linspace(0, len(items) - 1, count).round().astype(int))]
