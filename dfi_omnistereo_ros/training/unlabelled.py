"""Fine-tuning on a bag without labels: the starting weights teach where they are sure, and the images everywhere."""

from contextlib import suppress
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from ..bags.recordings import Recording
from ..bags.replay import Replay
from ..depth.configuration import make_estimator
from ..errors import InputError
from ..evaluation.folders import Validated
from ..messages.processor import images_of
from ..model.network import StereoNetwork
from ..settings import Settings
from .frames import random_crop
from .losses import photometric_loss
from .recipe import Recipe

MAX_PAIRS = 200  # kept in memory: 2.5 GB at full working size
_TEACHER_CONFIDENCE = 0.7
_HELD_OUT_EVERY = 8


class BagSamples:
    """Aligned pairs spread over a recording. Labels are the teacher's, averaged over the pair and its mirror image."""

    group = 1

    def __init__(self, recipe: Recipe):
        data, self._crop, self._seed = recipe.data, recipe.data.crop, recipe.seed
        settings = Settings(rig=str(data.rig), model=str(recipe.start_from))
        replay, teacher = Replay(Recording(str(data.path)), settings, data.top, data.bottom), make_estimator(settings)
        if (teacher.conventions.search_direction, teacher.conventions.labels) != (1, "corrected"):
            raise InputError(
                "unlabelled fine-tuning needs weights with the physical search direction and corrected labels"
            )
        wanted, pairs = max(2, round(MAX_PAIRS * data.fraction)), []
        for pair, _ in islice(replay.pairs(), 0, None, -(-replay.recording.count(replay.cameras[1:]) // wanted)):
            with suppress(InputError):
                top, bottom = teacher.rectify(*images_of(pair))
                plain, mirrored = (
                    teacher.match_with_confidence(top, bottom),
                    teacher.match_with_confidence(top[:, ::-1], bottom[:, ::-1]),
                )
                disparity, confidence = (np.array(plain) + np.array(mirrored)[..., ::-1]) / 2
                pairs.append(
                    (
                        top.copy(),
                        bottom.copy(),
                        np.where(confidence > _TEACHER_CONFIDENCE, disparity, np.float32(np.nan)),
                    )
                )
        if len(pairs) < 2:
            raise InputError(f"{data.path} has fewer than two usable pairs; the bag command says why")
        self._held_out = pairs[::_HELD_OUT_EVERY]
        self._pairs = [pair for index, pair in enumerate(pairs) if index % _HELD_OUT_EVERY]
        self.count = len(self._pairs)
        self[0]

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = np.random.default_rng([self._seed, index])
        top, bottom, label = random_crop(self._pairs[rng.integers(self.count)], self._crop, rng)
        return top, bottom, label

    @torch.no_grad()
    def validate(self, network: StereoNetwork) -> Validated:
        device, errors = next(network.parameters()).device, list[Tensor]()
        for pair in self._held_out:
            top, bottom = (torch.from_numpy(image).to(device)[None].permute(0, 3, 1, 2) for image in pair[:2])
            errors.append(photometric_loss(top, bottom, network(top, bottom, network.conventions.iterations).disparity))
        return Validated("photometric_error", {"photometric_error": torch.stack(errors).mean().item()}, [])
