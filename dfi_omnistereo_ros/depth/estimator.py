"""`DepthEstimator`: images → alignment → network → range → filters."""

from functools import lru_cache

import numpy as np
import torch

from ..backends.runtime import choose_device, choose_dtype, keep_freed_memory
from ..calibration.aligner import Aligner
from ..calibration.health import CameraWatch, check_images
from ..files import PathLike
from ..geometry.rectification import Pyramid, Rectifier, Views
from ..geometry.rig import Rig
from ..geometry.sphere import FULL_SPHERE
from ..model.loading.presets import load_for_inference
from ..model.quantized import int8_is_fast, quantize
from ..settings import Filters, ScanSettings, check_limits
from .device_pipeline import CudaPipeline
from .frame import Frame
from .mask import read_mask
from .pipeline import Pipeline, RectifierCache, match


class DepthEstimator:
    """Depth from one rig. It keeps the rig's alignment between frames, so use one per rig and thread.

    `model` is `lite`, `small`, `helvipad`, a checkpoint's path, or `auto`: the best that runs in real time here.
    `iterations`, `resolution` and `filters` can be assigned between frames.
    """

    def __init__(
        self,
        rig: Rig,
        model: PathLike = "lite",
        iterations: int | None = None,
        device: str = "auto",
        precision: str = "auto",
        *,
        resolution: float = 1.0,
        filters: Filters | None = None,
        compile: bool = False,
    ):
        check_limits("iterations", iterations or 0)
        check_limits("resolution", resolution)
        keep_freed_memory()
        self.rig, self.device, self._compile = rig, choose_device(str(device)), compile
        self.dtype = choose_dtype(precision, self.device)
        if precision == "fp32":
            torch.backends.cudnn.allow_tf32 = False  # or a GPU's convolutions keep only 10 bits
        self._mask = read_mask(rig)
        self.model, self.network = load_for_inference(model, self.device, self.dtype)
        if (
            precision == "auto"
            and self.dtype == torch.bfloat16
            and self.network.config.family == "published"
            and int8_is_fast()
        ):
            quantize(self.network.update)
        self.conventions = self.network.conventions
        self.iterations, self.resolution = iterations or self.conventions.iterations, resolution
        self.filters = filters or Filters()
        self.scan_settings = ScanSettings()
        self.aligner, self._cameras = Aligner(rig), CameraWatch(rig)
        self._rectifier, self._pipeline = RectifierCache(rig, self.conventions), lru_cache(1)(self._build_pipeline)

    @torch.inference_mode()
    def __call__(self, top: np.ndarray, bottom: np.ndarray) -> Frame:
        """H × W × 3 uint8 RGB. Raises InputError for unusable images, and RigError while the rig is at fault."""
        views, assumed = self._views(top, bottom), self.aligner.alignment
        # A GPU starts at once, while the processor checks that the alignment still holds.
        early = self.pipeline_for(bottom.shape[:2])(views) if assumed and self.device.type == "cuda" else None
        alignment = self.aligner.update(views)
        frame = early if early and alignment == assumed else self.pipeline_for(bottom.shape[:2])(views)
        frame.scan_settings = self.scan_settings
        return frame

    def inspect(self, top: np.ndarray, bottom: np.ndarray) -> None:
        """Check the cameras and keep the alignment up to date, without computing depth."""
        self.aligner.update(self._views(top, bottom))

    def match(self, top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        """The network alone: dense H × W disparity in pixels, at any size, with no alignment, crop or filter."""
        return self.match_with_confidence(top, bottom)[0]

    def match_with_confidence(self, top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_images(top, bottom)
        return match(self.network, top, bottom, self.iterations)

    @torch.inference_mode()
    def warm_up(self, width: int = 1920) -> None:
        """Pay the first frame's allocations, tuning and compilation now, for images of this width."""
        low, high = self.rig.elevation_deg or FULL_SPHERE
        if not (self.rig.top.lenses or self.rig.bottom.lenses):  # whose image size is unknown until a frame comes
            blank = Pyramid(np.zeros((round(width * (high - low) / 360), width, 3), np.uint8))
            self.pipeline_for(blank[0].shape[:2])((blank, blank)).cloud(stride=2)

    def _views(self, top: np.ndarray, bottom: np.ndarray) -> Views:
        check_images(top, bottom)
        views = Pyramid(np.ascontiguousarray(top)), Pyramid(np.ascontiguousarray(bottom))
        self._cameras.check(views)
        return views

    def pipeline_for(self, shape: tuple[int, int]) -> Pipeline:
        """For images of this height and width, under the present alignment and settings."""
        rectifier = self._rectifier(shape, self.aligner.alignment, self.resolution)
        return self._pipeline(rectifier, self.iterations, self.filters)

    @torch.inference_mode()
    def _build_pipeline(self, rectifier: Rectifier, iterations: int, filters: Filters) -> Pipeline:
        parts = (self.network, self.rig, rectifier, self._mask, iterations, filters)
        return CudaPipeline(*parts, compile=self._compile) if self.device.type == "cuda" else Pipeline(*parts)
