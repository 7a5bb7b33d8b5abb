"""Where calibration gets its pairs: image files, or a recording."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from ...bags.replay import Replay
from ...calibration.matching import Images
from ...depth.estimator import DepthEstimator
from ...errors import InputError
from ...files import PathLike
from ...geometry.alignment import Alignment
from ...geometry.panoramas import least_width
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
    def __init__(self, paths: Sequence[PathLike], rig: Rig):
        if len(paths) % 2:
            raise InputError(f"images come in pairs, top then bottom, and {len(paths)} were given")
        if len(paths) > 2 * MAX_IMAGE_PAIRS:
            raise InputError(f"{len(paths) // 2} pairs of images are past the limit of {MAX_IMAGE_PAIRS}")
        self._pairs = [_reduced((read_image(top), read_image(bottom)), rig) for top, bottom in batched(paths, 2)]

    def first_pairs(self, rig: Rig) -> list[Images]:
        return spread(self._pairs, 2 * _FIRST_PAIRS)

    def follow(self, estimator: DepthEstimator) -> Drive:
        return Drive(self._pairs)


class Recorded:
    def __init__(self, start: Callable[[], Replay]):
        """Each call of `start` plays the recording from its beginning."""
        self._start = start

    def first_pairs(self, rig: Rig) -> list[Images]:
        sampler = _Sampler(_FIRST_PAIRS, rig)
        for pair in _pairs_within(self._start(), _FIRST_SECONDS):
            with sampler.noting_faults():
                sampler.add(pair)
        return sampler.chosen()

    def follow(self, estimator: DepthEstimator) -> Drive:
        replay = self._start()
        processor = replay.processor
        processor.estimator = estimator
        sampler = _Sampler(_SAMPLES, estimator.rig)
        for pair in _pairs_within(replay, SECONDS):
            with sampler.noting_faults():
                images = images_of(pair, estimator.rig)
                processor.inspect(pair, images)
                sampler.add(pair, images)
        return Drive(sampler.chosen(), estimator.aligner.alignment, processor.delay, processor.clock_offset)


class _Sampler:
    """An even choice from a sequence of unknown length, of which at most twice as many are ever held."""

    def __init__(self, count: int, rig: Rig):
        self._count = count
        self._rig = rig
        self._held: list[Images] = []
        self._seen = 0
        self._stride = 1
        self._fault = InputError("the recording has no pair")

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """A fault costs one pair. If all have one, `chosen` raises the last."""
        try:
            yield
        except InputError as error:
            self._fault = error

    def add(self, pair: Pair, images: Images | None = None) -> None:
        """`images` are the pair's, if they have been decoded."""
        if self._seen % self._stride == 0:
            self._held.append(_reduced(images or images_of(pair, self._rig), self._rig))
        self._seen += 1
        if len(self._held) == 2 * self._count:
            del self._held[1::2]
            self._stride *= 2

    def chosen(self) -> list[Images]:
        if not self._held:
            raise self._fault
        return spread(self._held, self._count)


def _reduced(pair: Images, rig: Rig) -> Images:
    """No wider than the rig has use for: two dozen pairs of 5.7K images would take gigabytes."""

    def reduced(image: np.ndarray) -> np.ndarray:
        factor = (least_width(rig) or image.shape[1]) / image.shape[1]
        return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA) if factor < 1 else image

    return reduced(pair[0]), reduced(pair[1])


def _pairs_within(replay: Replay, seconds: float) -> Iterator[Pair]:
    start = None
    for pair, time in replay.pairs():
        start = time if start is None else start
        if time - start > seconds * 1e9:
            return
        yield pair


def spread[T](items: list[T], count: int) -> list[T]:
    return [items[index] for index in np.unique(np.linspace(0, len(items) - 1, count).round().astype(int))]
