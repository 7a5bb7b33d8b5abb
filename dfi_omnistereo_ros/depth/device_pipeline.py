"""The pipeline with every step on the device."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..geometry.rectification import Lookup, Resampler, Views
from .frame import Frame
from .pipeline import Pipeline, predict


@cache
def _compiled_predict() -> Callable[..., tuple[Tensor, Tensor]]:
    """Shared by all pipelines, so that a new alignment or threshold compiles nothing."""
    return torch.compile(predict, dynamic=False)


class TensorPipeline(Pipeline):
    """PyTorch does the resampling too."""

    def __init__(self, *parts: Any, compile: bool = False):
        super().__init__(*parts)
        self._predict = _compiled_predict() if compile else predict
        resamplers = (self.rectifier.top, self.rectifier.bottom, self.rectifier.own_view)
        self._grids = {id(one): self._sampling_grid(one.lookup, one.size) for one in resamplers if not one.crop}
        self._back_grid = self._sampling_grid(self.back, self.usable.shape) if self.back else None

    def _sampling_grid(self, lookup: Lookup, size: tuple[int, ...]) -> Tensor:
        """For `_sample`, which adds a wrapped column on each side."""
        columns, rows = (self._to_device(x) for x in lookup[:2])
        return torch.stack([(columns + 1.5) / (size[1] + 2), (rows + 0.5) / size[0]], dim=-1)[None] * 2 - 1

    @staticmethod
    def _sample(planes: Tensor, grid: Tensor) -> Tensor:
        wrapped = torch.cat([planes[..., -1:], planes, planes[..., :1]], dim=-1)
        return F.grid_sample(wrapped[None], grid, padding_mode="border", align_corners=False)[0]

    def _resampled_back(self, values: Tensor) -> Tensor:
        assert self._back_grid is not None
        return self._sample(values[None], self._back_grid)[0]

    def _resampled(self, image: Tensor, resampler: Resampler) -> Tensor:
        if resampler.crop and not resampler.level:
            return image[resampler.crop]
        planes = image.permute(2, 0, 1).float()
        if resampler.level:
            planes = F.adaptive_avg_pool2d(planes, resampler.size)
        planes = planes[:, resampler.crop] if resampler.crop else self._sample(planes, self._grids[id(resampler)])
        return planes.permute(1, 2, 0).round().to(torch.uint8, memory_format=torch.contiguous_format)

    def run(self, images: Tensor) -> tuple[Tensor, ...]:
        """2 × H × W × 3 uint8, the top image first → disparity, depth, confidence and colour."""
        rectifier = self.rectifier
        top, bottom = self._resampled(images[0], rectifier.top), self._resampled(images[1], rectifier.bottom)
        colour = self._resampled(images[1], rectifier.own_view) if self.back else bottom
        return *self.maps(*self._predict(self.network, top, bottom, self.iterations)), colour


class CudaPipeline(TensorPipeline):
    """8-bit frames are uploaded once, and everything after that is one CUDA graph. A call does not wait for it."""

    def __init__(self, *parts: Any, compile: bool):
        super().__init__(*parts, compile=compile)
        shape = (2, *self.rectifier.shape, 3)
        self._pinned = torch.empty(shape, dtype=torch.uint8, pin_memory=True)
        self._arriving, self._images = (torch.zeros(shape, dtype=torch.uint8, device=self.device) for _ in range(2))
        self._uploads, self._consumed = torch.cuda.Stream(self.device), torch.cuda.Event()
        self._graph = torch.cuda.CUDAGraph()
        torch.backends.cudnn.benchmark = True
        with torch.cuda.device(self.device):
            self.run(self._images)  # cuDNN tunes itself here, which it cannot do while a graph is being recorded
            with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                self._results = self.run(self._images)

    @torch.inference_mode()
    def __call__(self, views: Views) -> Frame:
        """Uploads have their own stream and buffer, so one frame's overlaps the last frame's inference."""
        with torch.cuda.device(self.device):
            self._consumed.synchronize()
            with torch.cuda.stream(self._uploads):
                for view, pinned, arriving in zip(views, self._pinned, self._arriving, strict=True):
                    np.copyto(pinned.numpy(), view[0])
                    arriving.copy_(pinned, non_blocking=True)
            torch.cuda.current_stream().wait_stream(self._uploads)
            self._images.copy_(self._arriving)
            self._consumed.record()
            self._graph.replay()
            return self._frame(*(result.clone() for result in self._results))
