"""Finding the same points in two grey panoramas. Positions are N × 2 (column, row), the top image's first."""

import cv2
import numpy as np

_SIFT_POINTS = 2000
_SIFT_PIXELS = 350_000
_CELLS_PER_TURN = 44
_LEAST_CORNER = 2e-5  # the structure tensor's smaller eigenvalue; sensor noise of 3 grey levels stays below it
_BRIGHTNESS = 128.0
_MAX_GAIN = 8.0
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)  # steps, and pixels


def _described_points(image: np.ndarray) -> tuple[list[tuple[float, float]], list[np.ndarray]]:
    """A part of the columns at a time, because SIFT's pyramid takes over 200 bytes a pixel."""
    parts = np.array_split(cv2.convertScaleAbs(image, alpha=_gain(image)), -(-image.size // _SIFT_PIXELS), axis=1)
    sift = cv2.SIFT.create(_SIFT_POINTS // len(parts), contrastThreshold=0.004)
    points = []
    codes: list[np.ndarray] = []
    left = 0
    for part in parts:
        found, descriptors = sift.detectAndCompute(part, None)
        points += [(left + point.pt[0], point.pt[1]) for point in found]
        codes.extend(descriptors if found else ())
        left += part.shape[1]
    return points, codes


def match_anywhere(top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """SIFT: slow and coarse, but it needs no guess."""
    top_points, top_codes = _described_points(top)
    points, codes = _described_points(bottom)
    if min(len(top_points), len(points)) < 2:
        return np.zeros((0, 2)), np.zeros((0, 2))
    nearest = cv2.BFMatcher().knnMatch(np.array(codes), np.array(top_codes), k=2)
    pairs = {(top_points[a.trainIdx], points[a.queryIdx]) for a, b in nearest if a.distance < 0.8 * b.distance}
    positions = np.array(sorted(pairs)).reshape(-1, 2, 2)
    return positions[:, 0], positions[:, 1]


def best_corners(image: np.ndarray, count: int, window: int) -> np.ndarray:
    """The points that track best, far enough apart that their errors are independent."""
    found = cv2.goodFeaturesToTrack(cv2.GaussianBlur(image, (0, 0), 1), count, 0.0005, 0.8 * window, blockSize=7)
    return np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)


def spread_corners(detail: np.ndarray) -> np.ndarray:
    """The best corner of each cell of the panorama that has one: a few hundred, in under a millisecond."""
    shrink = 2 if detail.shape[1] > 600 else 1
    small = cv2.resize(detail, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    strength = cv2.cornerMinEigenVal(small, 3)
    side = max(4, small.shape[1] // _CELLS_PER_TURN)
    # Cells share out the rows that lie at least a few pixels from the edge, where a match could leave the image.
    down = max(len(small) - 6, 0) // side
    across = small.shape[1] // side
    first = (len(small) - down * side) // 2
    blocks = strength[first : first + down * side, : across * side].reshape(down, side, across, side)
    cells = blocks.swapaxes(1, 2).reshape(down * across, side * side)
    best = cells.argmax(1)
    found = np.flatnonzero(cells[np.arange(len(cells)), best] > _LEAST_CORNER)
    rows = first + found // across * side + best[found] // side
    columns = found % across * side + best[found] % side
    return ((np.stack([columns, rows], axis=1) + 0.5) * shrink - 0.5).astype(np.float32)


def _gain(image: np.ndarray) -> float:
    return min(_BRIGHTNESS / max(cv2.mean(image)[0], 1), _MAX_GAIN)


def detail_of(image: np.ndarray) -> np.ndarray:
    """Without the brightness, both local and overall: the tracker takes it to be equal, and two cameras differ."""
    gain = _gain(image)
    return cv2.addWeighted(image, gain, cv2.blur(image, (25, 25)), -gain, 128)


def follow(
    first: np.ndarray, second: np.ndarray, points: np.ndarray, guesses: np.ndarray, window: int, levels: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lucas-Kanade between two images of detail: where the points went, and which of them were found."""
    if not len(points):
        return points, np.zeros(0, bool)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        points,
        guesses.copy(),
        winSize=(window, window),
        maxLevel=levels,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,  # the latter saves a pass
    )
    return ends, found[:, 0] > 0


def pyramid_levels(width: int) -> int:
    """Enough to follow a point over about 10°."""
    return max(2, round(np.log2(width / 100)))


def track(top: np.ndarray, bottom: np.ndarray, points: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """From the bottom image to the top one and back: precise once they are nearly aligned."""
    top = detail_of(top)
    bottom = detail_of(bottom)
    levels = pyramid_levels(top.shape[1])
    there, found = follow(bottom, top, points, points, window, levels)
    back, found_back = follow(top, bottom, there, there, window, levels)
    good = found & found_back & (np.linalg.norm(back - points, axis=1) < 0.4)
    return there[good], points[good]
