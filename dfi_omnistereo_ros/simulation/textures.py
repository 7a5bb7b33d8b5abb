"""Generated textures, and an atlas that samples them without aliasing."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

SIZE = 512
MIP_LEVELS = 9
_ATLAS_COLUMNS = 16
_REMAP_WIDTH = 1024


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_colour(rng: Generator) -> np.ndarray:
    """0..1; most real surfaces are nearly grey."""
    saturation = rng.random() ** 2
    return rng.uniform(0.08, 1) * (1 - saturation * rng.random(3))


def _palette(rng: Generator) -> Callable[[], tuple[float, ...]]:
    base, spread = random_colour(rng), rng.uniform(0.3, 1)
    return lambda: tuple(255 * (base * (1 - spread) + random_colour(rng) * spread))


def _canvas(colour: Sequence[float]) -> np.ndarray:
    return np.full((SIZE, SIZE, 3), colour, np.uint8)


def _fractal(rng: Generator, stretch: int = 1) -> np.ndarray:
    """SIZE × SIZE noise of unit variance with a random power-law spectrum."""
    falloff, total = rng.uniform(0.0, 0.9), np.zeros((SIZE, SIZE), np.float32)
    for cells in (4, 8, 16, 32, 64, 128, 256, 512):
        coarse = rng.standard_normal((cells, max(cells // stretch, 2)), np.float32)
        total += cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC) * float(cells) ** -falloff
    return total / total.std()


def _clouds(rng: Generator) -> np.ndarray:
    """Plaster, asphalt, marble and, when stretched, wood."""
    field = _fractal(rng, int(rng.choice([1, 1, 8, 32])))
    field = (field, np.sin(field * rng.uniform(1, 4)), np.tanh(4 * (field - rng.normal())))[rng.choice([0, 0, 1, 2])]
    first, second = np.array([random_colour(rng), random_colour(rng)], np.float32) * 255
    return first + (second - first) * (0.5 + 0.35 * field[..., None])


def _leaves(rng: Generator) -> np.ndarray:
    """Overlapping shapes of every size, whose statistics are close to a photograph's."""
    colour = _palette(rng)
    image, smallest = _canvas(colour()), log_uniform(rng, 2, 25)
    count, round_share = int(min(2500, 40000 / smallest**2) * rng.uniform(0.3, 1)), rng.random()
    for radius in np.sort(smallest / np.sqrt(rng.uniform(0.002, 1, count)))[::-1]:
        centre = rng.uniform(0, SIZE, 2)
        if rng.random() < round_share:
            box = (tuple(centre), (2 * radius, 2 * radius * rng.uniform(0.2, 1)), rng.uniform(0, 180))
            cv2.ellipse(image, box, colour(), -1, cv2.LINE_AA)
        else:
            cv2.fillPoly(image, [(centre + rng.normal(0, radius, (4, 2))).astype(np.int32)], colour(), cv2.LINE_AA)
    return image


def _tiles(rng: Generator) -> np.ndarray:
    """Bricks, tiles, planks, stripes and rows of windows: patterns that repeat."""
    colour = _palette(rng)
    image, face, variation = _canvas(colour()), np.array(colour()), rng.random() ** 2
    height, width = SIZE // rng.choice([2, 4, 8, 16, 32]), SIZE // rng.choice([1, 2, 4, 8, 16])
    gap, stagger = max(1, int(min(height, width) * log_uniform(rng, 0.02, 0.6))), rng.choice([0, width // 2])
    for row, y in enumerate(range(gap // 2, SIZE, height)):
        for x in range(gap // 2 - stagger * (row % 2), SIZE, width):
            shade = face * (1 - variation) + np.array(colour()) * variation
            image[y : y + height - gap, max(x, 0) : max(x + width - gap, 0)] = shade
    return image


def _marks(rng: Generator) -> np.ndarray:
    """Print, lines and panels on a plain ground."""
    colour = _palette(rng)
    image = _canvas(colour())
    for _ in range(int(log_uniform(rng, 3, 120))):
        start, end = (tuple(point) for point in rng.integers(-50, SIZE, (2, 2)).tolist())
        kind = rng.integers(4)
        if kind == 0:
            cv2.line(image, start, end, colour(), int(rng.integers(1, 6)), cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(image, start, end, colour(), int(rng.choice([-1, 2, 5])))
        else:
            text = "".join(map(chr, rng.integers(48, 122, rng.integers(3, 24))))
            cv2.putText(image, text, start, int(rng.integers(5)), log_uniform(rng, 0.5, 3), colour(), 2, cv2.LINE_AA)
    return image


def _photo(rng: Generator, photos: Sequence[np.ndarray]) -> np.ndarray:
    photo = photos[int(rng.integers(len(photos)))]
    side = int(min(photo.shape[:2]) * rng.uniform(0.6, 1))
    y, x = (rng.integers(length - side + 1) for length in photo.shape[:2])
    return cv2.resize(photo[y : y + side, x : x + side], (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)


class Atlas:
    """`count` textures with their mip levels, in one image. The first SMOOTH are fractal noise."""

    SMOOTH = 8

    def __init__(self, seed: int, count: int = 48, photos: Sequence[np.ndarray] = ()):
        rng = np.random.default_rng(seed)
        painters: list[Callable[[Generator], np.ndarray]] = [
            _clouds,
            _clouds,
            _leaves,
            _leaves,
            _tiles,
            _tiles,
            _marks,
            _marks,
        ]
        painters += [lambda rng: _photo(rng, photos)] * (2 if photos else 0)
        self.count = count
        self.means = np.zeros((count, 3), np.float32)
        self._image = np.zeros((-(-count // _ATLAS_COLUMNS) * 2 * SIZE, _ATLAS_COLUMNS * SIZE, 4), np.uint8)
        for index in range(count):
            texture = painters[rng.integers(len(painters))](rng) if index >= self.SMOOTH else np.full(3, 128)
            grain = 0.3 if index < self.SMOOTH else log_uniform(rng, 0.005, 0.15)
            level = np.clip(texture * (1 + grain * _fractal(rng)[..., None]), 0, 255).astype(np.uint8)
            self.means[index] = level.mean((0, 1)) / 255
            y, x = index // _ATLAS_COLUMNS * 2 * SIZE, index % _ATLAS_COLUMNS * SIZE
            for _ in range(MIP_LEVELS):
                self._image[y : y + len(level), x : x + len(level), :3] = level
                y, level = y + len(level), cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    def sample(self, index: np.ndarray, u: np.ndarray, v: np.ndarray, footprint: np.ndarray) -> np.ndarray:
        """3 × N colours, 0..1. Coordinates and footprints are in tiles, and tiles repeat mirrored."""
        level = np.log2(np.clip(footprint * SIZE, 1, 2 ** (MIP_LEVELS - 1) - 1))
        fine = np.floor(level)
        slot_row = np.floor(index / _ATLAS_COLUMNS)
        u, v = (np.abs(t - 2 * np.rint(t / 2)) for t in (u, v))
        maps = np.zeros((2, 2, -(-len(u) // _REMAP_WIDTH) * _REMAP_WIDTH), np.float32)
        for step in range(2):
            size = SIZE * np.exp2(-fine - step)
            maps[0, step, : len(u)] = (index - slot_row * _ATLAS_COLUMNS) * SIZE + np.clip(u * size - 0.5, 0, size - 1)
            maps[1, step, : len(u)] = (slot_row + 1) * 2 * SIZE - 2 * size + np.clip(v * size - 0.5, 0, size - 1)
        xs, ys = maps.reshape(2, -1, _REMAP_WIDTH)
        both = cv2.remap(self._image, xs, ys, cv2.INTER_LINEAR).reshape(2, -1, 4)[:, : len(u), :3]
        sharp, soft = both.transpose(0, 2, 1).astype(np.float32, order="C")
        return (sharp + (soft - sharp) * (level - fine)) * np.float32(1 / 255)
