"""From image messages to output messages: all that the node and `bag` have in common."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..depth.frame import Frame
from ..settings import Settings
from .conversion import DEFAULT_FRAME, Messages
from .decoding import rgb_of, stamp_of
from .pairing import TOP, Pair, Pairer


def offer(pairer: Pairer, camera: int, message: Any, settings: Settings) -> list[Pair]:
    pairer.tolerance = round(settings.max_skew * 1e9)
    delay = settings.top_delay if camera == TOP else settings.bottom_delay
    return pairer.add(camera, max(stamp_of(message) - round(delay * 1e9), 0), message)


def images_of(pair: Pair) -> tuple[np.ndarray, np.ndarray]:
    return rgb_of(pair.top, "the top image"), rgb_of(pair.bottom, "the bottom image")


def outputs_of(
    frame: Frame, pair: Pair, names: Iterable[str], settings: Settings, make: Callable[..., Any]
) -> Iterator[tuple[str, Any]]:
    messages = Messages(make, pair.stamp, settings.frame_id or pair.bottom.header.frame_id or DEFAULT_FRAME)
    return ((name, messages.output(name, frame, settings)) for name in names)
