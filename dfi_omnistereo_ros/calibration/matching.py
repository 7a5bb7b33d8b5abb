"""Matches for calibration, which can afford to look harder than a running estimator, and to keep the outliers."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ..geometry.alignment import Alignment, Matches
from ..geometry.rectification import Rectifier, views_of
from ..geometry.rig import Rig
from . import features
from .pair_pose import PairPoseFinder

Images = tuple[np.ndarray, np.ndarray]  # top, bottom

_SEARCH_WIDTH = 1280
_FINE_WIDTH = 1920
_CORNERS = 2500
_WINDOW = 13
_MIN_ROUNDNESS = 0.08
_MIN_LIKENESS = 0.85
LIFT_SHADOWS = np.round(np.sqrt(np.arange(256) * 255)).astype(np.uint8)


def _greys(rig: Rig, pair: Images, alignment: Alignment, width: int) -> tuple[Rectifier, np.ndarray, np.ndarray]:
    rectifier, top, bottom = PairPoseFinder(rig).greys(views_of(rig, *pair), alignment, width)
    return rectifier, cv2.LUT(top, LIFT_SHADOWS), cv2.LUT(bottom, LIFT_SHADOWS)


def coarse_matches(rig: Rig, pair: Images) -> Matches:
    """Whatever the alignment."""
    rectifier, top, bottom = _greys(rig, pair, Alignment(), _SEARCH_WIDTH)
    return rectifier.matches(*features.match_anywhere(top, bottom))


def fine_matches(rig: Rig, pair: Images, pose: Alignment) -> Matches:
    """For a pose that is right to a degree or two."""
    rectifier, top, bottom = _greys(rig, pair, pose, _FINE_WIDTH)
    # Near surfaces are shifted far and seen at another slant, which loses a tracker. A dense flow takes both out.
    places = _dense_flow(bottom, top) + pixel_positions(*bottom.shape)
    warped = sampled(top, places)
    ends, corners = features.track(warped, bottom, _true_corners(bottom), _WINDOW)
    likeness = np.array([_likeness(warped, bottom, *points) for points in zip(ends, corners, strict=True)])
    alike = likeness > _MIN_LIKENESS
    in_top = [map_coordinates(axis, ends[alike].T[::-1], order=1, mode="nearest") for axis in cv2.split(places)]
    return rectifier.matches(np.column_stack(in_top), corners[alike])


def _true_corners(image: np.ndarray) -> np.ndarray:
    """Without the points on a straight edge, which slide along it."""
    corners = features.best_corners(image, _CORNERS, _WINDOW)
    columns, rows = corners.round().astype(int).T
    eigenvalues = cv2.cornerEigenValsAndVecs(cv2.GaussianBlur(image, (0, 0), 1), _WINDOW - 2, 3)[rows, columns, :2]
    return corners[eigenvalues.min(1) > _MIN_ROUNDNESS * eigenvalues.max(1)]


def pixel_positions(height: int, width: int) -> np.ndarray:
    """H × W × 2 (column, row)."""
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).astype(np.float32)


def sampled(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    columns, rows = cv2.split(places.astype(np.float32))
    return cv2.remap(image, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


def _dense_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """H × W × 2, smooth enough not to bend a corner's window."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, None)  # type: ignore[call-overload]
    return cv2.GaussianBlur(flow, (0, 0), 3)


def _likeness(top: np.ndarray, bottom: np.ndarray, in_top: np.ndarray, in_bottom: np.ndarray) -> float:
    """The correlation of two windows."""
    first = cv2.getRectSubPix(top, (_WINDOW, _WINDOW), in_top.tolist()).astype(float)
    second = cv2.getRectSubPix(bottom, (_WINDOW, _WINDOW), in_bottom.tolist()).astype(float)
    covariance = ((first - first.mean()) * second).mean()
    return float(covariance / (first.std() * second.std() + 1e-9))
