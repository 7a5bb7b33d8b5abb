"""How much earlier one camera's video was started than the other's, found from the pictures.

Stacked cameras see each thing at the same azimuth, but for a fixed yaw. So each frame is reduced to the brightness
along a few horizontal stripes, and the changes of those are correlated over time and azimuth at once.
"""

import logging
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from ..calibration.mounting import mountings
from ..errors import InputError
from ..geometry.panoramas import panorama
from ..geometry.rig import Camera, Rig, rows_of
from ..geometry.sphere import Grid
from .video_files import VideoFile

WINDOWS = (4, 8, 16, 32, 64, 128)  # seconds from the start that are compared, until the answer is clear
_COLUMNS = 256
_STRIPES = 4
_BAND_DEG = 48.0
_MAX_RATE = 30.0  # samples a second
_CHANGE_SECONDS = 0.1  # over which a change is taken
_NOISE = 0.5  # grey levels: a stripe that changes by less stands still
_MIN_CORRELATION = 0.2
_MIN_MOTION = 0.5  # in frames that change throughout; less is a video in which nothing moves
_PEAK_SECONDS = 0.35  # within which another offset belongs to the same peak
_CLEAR_SECONDS = 0.4  # of motion in full agreement
_CLEAR_LEAD = 1.5  # of the best offset's score over that of any other peak

log = logging.getLogger(__name__)


class _Stripes:
    """A video's stripes so far, for each way in which its camera may be mounted."""

    def __init__(self, video: VideoFile, camera: Camera, rig: Rig):
        first = video.first_image()
        cameras = mountings(camera, [first]) if rig.rotation_deg is None else [camera]
        self._cameras = [replace(one, size=one.size or first.shape[1::-1]) for one in cameras]
        self._grid = Grid(rows_of(rig.band_deg, _COLUMNS), _COLUMNS, rig.band_deg)
        self._frames = video.frames()
        self._times: list[float] = []
        self._stripes: list[np.ndarray] = []  # each mountings × stripes × columns
        self.ended = False

    def read_until(self, seconds: float) -> None:
        for time, image in self._frames:
            if self._times and time < self._times[-1] + 0.5 / _MAX_RATE:
                continue
            small = image.rgb(2 * _COLUMNS)
            self._times.append(time)
            self._stripes.append(np.stack([self._of(small, camera) for camera in self._cameras]))
            if time >= seconds:
                return
        self.ended = True

    def _of(self, image: np.ndarray, camera: Camera) -> np.ndarray:
        grey = cv2.cvtColor(panorama(image, camera, self._grid), cv2.COLOR_RGB2GRAY).astype(np.float32)
        band = grey[np.abs(np.degrees(self._grid.elevations[:, 0])) < _BAND_DEG]
        stripes = cv2.resize(band, (_COLUMNS, _STRIPES), interpolation=cv2.INTER_AREA)
        detail = stripes - gaussian_filter1d(stripes, 6, mode="wrap")  # without the exposure, which differs
        return detail[:: camera.up, :: camera.up]

    def changes(self, step: float) -> np.ndarray:
        """mountings × time × stripes × columns. A frame's change has a length near 1, or near 0 if nothing moved."""
        span = max(1, round(_CHANGE_SECONDS / step))
        times = np.arange(0, self._times[-1] + step / 100, step)
        if len(times) <= span:
            return np.zeros((1, 1, _STRIPES, _COLUMNS), np.float32)
        stripes = make_interp_spline(self._times, np.stack(self._stripes), k=1)(times).astype(np.float32)
        change = (stripes[span:] - stripes[:-span]).swapaxes(0, 1)
        power = np.square(change).mean((2, 3), keepdims=True)
        return change * np.sqrt(power) / (power + _NOISE**2) / (_STRIPES * _COLUMNS) ** 0.5


class _Peak(NamedTuple):
    score: float
    seconds: float
    correlation: float  # over the time that both videos cover at this offset
    is_clear: bool


def _best_offset(top: np.ndarray, bottom: np.ndarray, step: float) -> _Peak:
    """Both are time × stripes × columns."""
    shape = (fft.next_fast_len(len(top) + len(bottom)), _COLUMNS)
    spectrum = (fft.rfftn(top, shape, (0, 2)) * fft.rfftn(bottom, shape, (0, 2)).conj()).sum(1)
    lags = np.arange(1 - len(bottom), len(top))
    scores = fft.irfftn(spectrum, shape)[lags].max(1)  # at the best yaw for each lag
    best = int(scores.argmax())
    lag = int(lags[best])
    shared = top[max(lag, 0) : len(bottom) + lag], bottom[max(-lag, 0) : len(top) - lag]
    correlation = scores[best] / (np.linalg.norm(shared[0]) * np.linalg.norm(shared[1]) + 1e-9)
    runner_up = scores[np.abs(lags - lag) * step > _PEAK_SECONDS].max(initial=0)
    before, at, after = np.pad(scores, 1, "reflect")[best : best + 3]
    between = (after - before) / (2 * (2 * at - before - after) + 1e-9)  # the top of a parabola through the three
    return _Peak(float(at), float((lag + between) * step), float(correlation), at > _CLEAR_LEAD * runner_up)


def find_offset(top: VideoFile, bottom: VideoFile, rig: Rig) -> float:
    """Seconds: a moment's time in the top video, less its time in the bottom one."""
    videos = _Stripes(top, rig.top, rig), _Stripes(bottom, rig.bottom, rig)
    step = 1 / min(max(top.rate, bottom.rate), _MAX_RATE)
    for seconds in WINDOWS:
        for video in videos:
            video.read_until(seconds)
        tops, bottoms = (video.changes(step) for video in videos)
        peak = max(_best_offset(*pair, step) for pair in product(tops, bottoms))
        is_found = peak.correlation > _MIN_CORRELATION and peak.score > _MIN_MOTION * _MIN_CORRELATION
        if is_found and peak.is_clear and peak.score * step > _CLEAR_SECONDS:
            return peak.seconds
        if all(video.ended for video in videos):
            break
    if is_found:
        return peak.seconds
    if all(np.square(changes[0]).sum() < _MIN_MOTION for changes in (tops, bottoms)):
        log.warning(f"nothing moves in the first {seconds} s of the videos, so they are taken to start together")
        return 0.0
    raise InputError(
        f"{top.path} and {bottom.path} show no motion in common in their first {seconds} s:"
        " check that they are of the same run, or give --offset"
    )
