"""Generated textures: square RGB pictures, 0..255."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

SIZE = 512


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * math.pow(high / low, rng.random())


def pick[Item](rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.random() * len(items))]


def random_colour(rng: Generator) -> np.ndarray:
    """As displayed, 0..1; most real surfaces are nearly grey, and many of the others are warm."""
    saturation = rng.random() ** 1.5
    absorbed = rng.random(3)
    return rng.uniform(0.12, 1) * (1 - saturation * (np.sort(absorbed) if rng.random() < 0.45 else absorbed))


def _palette(rng: Generator) -> Callable[[], tuple[float, ...]]:
    base = random_colour(rng)
    spread = rng.uniform(0.4, 1)
    colours = (255 * (base * (1 - spread) + random_colour(rng) * spread) for _ in range(40))
    choices = [tuple(colour.tolist()) for colour in colours]
    return lambda: pick(rng, choices)


def _canvas(colour: Sequence[float]) -> np.ndarray:
    return np.full((SIZE, SIZE, 3), colour, np.uint8)


def _fractal(rng: Generator, falloff: float, stretch: int = 1) -> np.ndarray:
    """SIZE × SIZE × 1 noise of unit variance with a power-law spectrum."""
    total: np.ndarray = np.zeros((2, 2), np.float32)
    for cells in (4, 8, 16, 32, 64, 128, 256, 512):
        shape = (cells, max(cells // stretch, 2))
        total = cv2.resize(total, shape[::-1], interpolation=cv2.INTER_CUBIC)
        total += rng.standard_normal(shape, np.float32) * float(cells) ** -falloff
    total = cv2.resize(total, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
    return ((total - total.mean()) / total.std())[..., None]


def _grained(rng: Generator, image: np.ndarray, most: float = 0.12, stretch: int = 1) -> np.ndarray:
    return image * (1 + log_uniform(rng, most / 8, most) * _fractal(rng, rng.uniform(0, 0.5), stretch))


def _noise(rng: Generator) -> np.ndarray:
    return (175 + 32 * _fractal(rng, rng.uniform(-0.1, 0.7))).repeat(3, axis=2)


def _clouds(rng: Generator) -> np.ndarray:
    return (180 + 24 * _fractal(rng, rng.uniform(0.7, 1.2), pick(rng, (1, 1, 2, 4)))).repeat(3, axis=2)


def _marble(rng: Generator) -> np.ndarray:
    field = _fractal(rng, rng.uniform(0.2, 1), pick(rng, (1, 1, 8)))
    field = pick(rng, (field, np.sin(field * rng.uniform(1, 4)), np.tanh(4 * (field - rng.normal()))))
    first, second = np.array([random_colour(rng), random_colour(rng)], np.float32) * 255
    return _grained(rng, first + (second - first) * (0.5 + 0.35 * field))


def _wood(rng: Generator) -> np.ndarray:
    rings = np.sin(_fractal(rng, 1.3, 8) * rng.uniform(3, 14)) * rng.uniform(0.01, 0.07)
    colour = 255 * rng.uniform(0.35, 0.9) * np.array([1, 0.8, 0.58], np.float32) ** rng.uniform(0.4, 1.5)
    return _grained(rng, colour * (1 + rings), 0.12, 32)


def _courses(rng: Generator, height: int, width: int, gap: int, stagger: float, variation: float) -> np.ndarray:
    """SIZE × SIZE × 1 brightness of slabs laid in rows, and of their joints."""
    y, x = np.indices((SIZE, SIZE), np.int32) + gap // 2
    x = x + (y // height * stagger % 1 * width).astype(np.int32)
    slabs = rng.normal(1, variation, (SIZE // height + 2, SIZE // width + 3)).astype(np.float32)
    slabs = slabs[y // height, x // width]
    slabs[(y % height < gap) | (x % width < gap)] = pick(rng, (rng.uniform(0.3, 0.9), rng.uniform(0.5, 1.5)))
    return cv2.GaussianBlur(slabs, (0, 0), 0.6)[..., None]


def _planks(rng: Generator) -> np.ndarray:
    height = pick(rng, (16, 32, 64))
    return _wood(rng) * _courses(rng, height, pick(rng, (128, 256, 512)), 1, 0.37, log_uniform(rng, 0.01, 0.12))


def _tiles(rng: Generator) -> np.ndarray:
    side = pick(rng, (32, 64, 128, 256))
    face = pick(rng, (_marble, _speckles, lambda rng: _grained(rng, _canvas((200, 200, 195)), 0.04)))(rng)
    return face * _courses(rng, side, side, int(rng.integers(1, 5)), 0, log_uniform(rng, 0.005, 0.15))


def _bricks(rng: Generator) -> np.ndarray:
    height = pick(rng, (16, 32))
    face = _grained(rng, _canvas(pick(rng, ((160, 90, 70), (150, 150, 145), (190, 165, 125)))), 0.2)
    return face * _courses(rng, height, height * pick(rng, (2, 4)), height // 8, 0.5, log_uniform(rng, 0.02, 0.15))


def _speckles(rng: Generator) -> np.ndarray:
    """Concrete, asphalt, terrazzo and gravel."""
    ground = 255 * random_colour(rng) * 0.3 + rng.uniform(50, 150)
    image = _canvas(tuple(ground))
    count = int(log_uniform(rng, 100, 4000))
    shades = (ground * rng.normal(1, rng.uniform(0.1, 0.35), (count, 1))).tolist()
    chips = rng.uniform(0, SIZE, (count, 1, 2)) + rng.normal(0, log_uniform(rng, 0.7, 4), (count, 4, 2))
    for chip, shade in zip(chips.astype(np.int32), shades, strict=True):
        cv2.fillConvexPoly(image, chip, shade)
    return _grained(rng, image, 0.2)


def _weave(rng: Generator) -> np.ndarray:
    """Stripes and checks."""
    colour = _palette(rng)
    threads = np.array([colour() for _ in range(rng.integers(2, 6))], np.float32)
    stripes = np.resize(threads.repeat(rng.integers(2, 30, len(threads)), axis=0), (SIZE, 3))
    share = pick(rng, (0, 0.5))
    return _grained(rng, stripes[:, None] * (1 - share) + stripes[None] * share)


def _stripes(rng: Generator) -> np.ndarray:
    period = pick(rng, (32, 64, 128))
    dark = (np.arange(SIZE) + period // 4) % period < period // 2
    colours = pick(rng, (((240, 210, 30), (30, 30, 30)), ((240, 240, 240), (200, 30, 30)), ((220,) * 3, (150,) * 3)))
    return _grained(rng, np.array(colours, np.float32)[dark.astype(int)][:, None].repeat(SIZE, axis=1), 0.05)


def _dead_leaves(rng: Generator) -> np.ndarray:
    """Overlapping shapes of every size, whose statistics are close to a photograph's."""
    colour = _palette(rng)
    image = _canvas(colour())
    smallest = log_uniform(rng, 2.5, 20)
    count = int(min(2500, 50000 / smallest**2) * rng.uniform(0.4, 1))
    round_share = rng.random()
    for radius in np.sort(smallest / np.sqrt(rng.uniform(0.002, 1, count)))[::-1]:
        centre = rng.uniform(0, SIZE, 2)
        if rng.random() < round_share:
            box = (tuple(centre), (2 * radius, 2 * radius * rng.uniform(0.2, 1)), rng.uniform(0, 180))
            cv2.ellipse(image, box, colour(), -1, cv2.LINE_AA)
        else:
            cv2.fillPoly(image, [(centre + rng.normal(0, radius, (4, 2))).astype(np.int32)], colour(), cv2.LINE_AA)
    return _grained(rng, image, 0.2)


def _print(rng: Generator) -> np.ndarray:
    """Text, lines and panels on a plain ground."""
    colour = _palette(rng)
    image = _canvas(pick(rng, (colour(), (235, 235, 230))))
    for _ in range(int(log_uniform(rng, 5, 120))):
        start, end = (tuple(point) for point in rng.integers(-50, SIZE, (2, 2)).tolist())
        kind = rng.integers(4)
        if kind == 0:
            cv2.line(image, start, end, colour(), int(rng.integers(1, 6)), cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(image, start, end, colour(), pick(rng, (-1, 2, 5)))
        else:
            text = "".join(map(chr, rng.integers(48, 122, rng.integers(3, 24))))
            cv2.putText(image, text, start, int(rng.integers(5)), log_uniform(rng, 0.5, 3), colour(), 2, cv2.LINE_AA)
    return _grained(rng, image, 0.05)


def _carton(rng: Generator) -> np.ndarray:
    card = np.array([190, 150, 105]) * rng.uniform(0.8, 1.15)
    image = _canvas(tuple(card))
    image[: pick(rng, (120, SIZE)), 230:282] = card * rng.uniform(0.75, 1.15)
    label = _print(rng).clip(0, 255)
    for _ in range(rng.integers(1, 4)):
        y, x, height, width = rng.integers((20, 20, 40, 60), (340, 300, 160, 200))
        image[y : y + height, x : x + width] = cv2.resize(label, (width, height), interpolation=cv2.INTER_AREA)
    return _grained(rng, image, 0.03)


def _facade(rng: Generator) -> np.ndarray:
    image = _grained(rng, _canvas(tuple(255 * (0.35 + 0.6 * random_colour(rng)))), 0.08)
    frame = pick(rng, (40, 230))
    top, left = rng.integers((15, 8), (45, 45))
    for y in range(0, SIZE, 128):
        for x in range(0, SIZE, 128):
            window = image[y + top : y + 128 - top, x + left : x + 128 - left]
            window[:] = frame
            window[3:-3, 3:-3] = np.array([0.8, 0.9, 1]) * log_uniform(rng, 25, 130)
            window[:, window.shape[1] // 2 - 1 :][:, :3] = frame
    return image


def _spines(rng: Generator) -> np.ndarray:
    """Books, or goods on a shelf."""
    widths = rng.integers(8, 50, 64)
    colours = np.array([random_colour(rng) for _ in widths], np.float32).repeat(widths, axis=0)[:SIZE]
    return colours * (130 + 0.6 * _print(rng).transpose(1, 0, 2))


# Each kind's painter, and its share of the textures.
_PAINTERS = {
    "noise": (_noise, 3),
    "clouds": (_clouds, 2),
    "marble": (_marble, 3),
    "wood": (_wood, 2),
    "planks": (_planks, 3),
    "tiles": (_tiles, 3),
    "bricks": (_bricks, 2),
    "speckles": (_speckles, 3),
    "weave": (_weave, 2),
    "stripes": (_stripes, 1),
    "dead leaves": (_dead_leaves, 4),
    "print": (_print, 3),
    "carton": (_carton, 1),
    "facade": (_facade, 1),
    "spines": (_spines, 1),
}


def texture_kinds(variety: int) -> list[str]:
    """With a `variety` of 0, one of each."""
    return [kind for kind, (_, share) in _PAINTERS.items() for _ in range(max(share * variety, 1))]


def paint_texture(kind: str, rng: Generator) -> np.ndarray:
    return _PAINTERS[kind][0](rng).clip(0, 255).astype(np.uint8)


def squares_of(photo: np.ndarray, rng: Generator, count: int) -> list[np.ndarray]:
    sides = (min(photo.shape[:2]) * rng.uniform(0.45, 1, count)).astype(int)
    corners = (rng.integers(np.subtract(photo.shape[:2], side) + 1) for side in sides)
    return [photo[y : y + side, x : x + side] for (y, x), side in zip(corners, sides, strict=True)]
