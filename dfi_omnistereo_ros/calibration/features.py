"""Finding the same points in two grey panoramas. Positions are N × 2 (column, row), the top image's first."""

import cv2
import numpy as np

_GRID = (24, 4)  # sectors of azimuth and elevation, over which corners are spread


def match_anywhere(top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """SIFT: slow and coarse, but it needs no guess."""
    sift = cv2.SIFT.create(2000, contrastThreshold=0.004)
    (top_points, top_codes), (points, codes) = (sift.detectAndCompute(image, None) for image in (top, bottom))
    if min(len(top_points), len(points)) < 2:
        return np.zeros((0, 2)), np.zeros((0, 2))
    nearest = cv2.BFMatcher().knnMatch(codes, top_codes, k=2)
    pairs = {(top_points[a.trainIdx].pt, points[a.queryIdx].pt) for a, b in nearest if a.distance < 0.8 * b.distance}
    positions = np.array(sorted(pairs)).reshape(-1, 2, 2)
    return positions[:, 0], positions[:, 1]


def best_corners(image: np.ndarray, count: int, window: int) -> np.ndarray:
    """The points that track best, far enough apart that their errors are independent."""
    found = cv2.goodFeaturesToTrack(cv2.GaussianBlur(image, (0, 0), 1), count, 0.0005, 0.8 * window, blockSize=7)
    return np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)


def quick_corners(image: np.ndarray, count: int) -> np.ndarray:
    """About `count` of the strongest corners, shared out over the whole panorama."""
    found = cv2.FastFeatureDetector.create(6).detect(image)
    if not found:
        return np.zeros((0, 2), np.float32)
    positions = np.asarray(cv2.KeyPoint.convert(found))
    sector = (positions * np.divide(_GRID, image.shape[::-1])).astype(int) @ (_GRID[1], 1)
    order = np.lexsort(([-point.response for point in found], sector))
    rank = np.arange(len(order)) - np.searchsorted(sector[order], sector[order])
    return positions[order[np.argsort(rank, kind="stable")[:count]]]


def _detail(image: np.ndarray) -> np.ndarray:
    """The tracker assumes equal brightness, which two cameras do not give."""
    return cv2.addWeighted(image, 1, cv2.blur(image, (25, 25)), -1, 128)


def track(top: np.ndarray, bottom: np.ndarray, points: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Lucas-Kanade from the bottom image to the top one and back: quick and precise once they are nearly aligned."""
    if not len(points):
        return points, points
    top, bottom = _detail(top), _detail(bottom)
    levels, stop = (
        max(2, round(np.log2(top.shape[1] / 100))),
        (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
    )

    def follow(first: np.ndarray, second: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            first, second, start, start.copy(), winSize=(window, window), maxLevel=levels, criteria=stop
        )
        return end, found[:, 0] > 0

    there, found = follow(bottom, top, points)
    back, found_back = follow(top, bottom, there)
    good = found & found_back & (np.linalg.norm(back - points, axis=1) < 0.4)
    return there[good], points[good]
