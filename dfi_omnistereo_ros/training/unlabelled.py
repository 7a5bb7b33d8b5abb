"""Fine-tuning on a bag without labels: the starting weights teach where they are confident, the images everywhere."""

from contextlib import suppress
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from ..backends.matcher import Matcher
from ..bags.recordings import Recording
from ..bags.replay import Replay
from ..depth.configuration import make_estimator
from ..errors import InputError
from ..evaluation.folders import Validated
from ..messages.processor import images_of
from ..model.network import StereoNetwork
from ..settings import Settings
from .losses import MAX_LABEL_PX, photometric_loss
from .recipe import Recipe
from .samples import REFUSED, Batch, epoch_order, random_crop, single

MAX_PAIRS = 200  # kept in memory: 2.5 GB at full working size
_TEACHER_CONFIDENCE = 0.7
_HELD_OUT_EVERY = 8


def teacher_labels(teacher: Matcher, top: np.ndarray, bottom: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    """Averaged over the pair and its mirror image.

    What the teacher would not vouch for is refused. Left without a label, it would become confident like the rest.
    """
    images = [torch.from_numpy(image.copy()).to(teacher.device) for image in (top, bottom)]
    rows = torch.tensor(elevation.ravel(), dtype=torch.float32, device=teacher.device)
    iterations = teacher.conventions.iterations
    plain = teacher(images[0], images[1], iterations, elevation=rows)
    mirrored = teacher(images[0].flip(1), images[1].flip(1), iterations, elevation=rows)
    confidence = (plain.confidence + mirrored.confidence.flip(1)) / 2
    label = torch.where(confidence > _TEACHER_CONFIDENCE, (plain.disparity + mirrored.disparity.flip(1)) / 2, REFUSED)
    if plain.too_near is not None:
        label = torch.where(plain.too_near > 0.5, 2.0 * MAX_LABEL_PX, label)
    return label.cpu().numpy()


def _labelled_pairs(recipe: Recipe) -> list[Batch]:
    data = recipe.data
    settings = Settings(rig=str(data.rig), model=str(recipe.start_from))
    replay = Replay(Recording(str(data.path)), settings, data.top, data.bottom)
    teacher = make_estimator(settings)
    if (teacher.conventions.search_direction, teacher.conventions.labels) != (1, "corrected"):
        raise InputError("unlabelled fine-tuning needs weights with the physical search direction and corrected labels")
    wanted = max(2, round(MAX_PAIRS * data.fraction))
    stride = -(-replay.recording.count(replay.cameras[1:]) // wanted)
    pairs = []
    for pair, _ in islice(replay.pairs(), 0, None, stride):
        with suppress(InputError):
            top, bottom, elevation = teacher.rectify(*images_of(pair))
            pairs.append(single(top, bottom, teacher_labels(teacher.matcher, top, bottom, elevation), elevation))
    if len(pairs) < 2:
        raise InputError(f"{data.path} has fewer than two usable pairs; the bag command says why")
    return pairs


class BagSamples:
    """Aligned pairs spread over a recording."""

    group = 1

    def __init__(self, recipe: Recipe):
        self._crop = recipe.data.crop
        self._seed = recipe.seed
        pairs = _labelled_pairs(recipe)
        self._held_out = pairs[::_HELD_OUT_EVERY]
        self._pairs = [pair for index, pair in enumerate(pairs) if index % _HELD_OUT_EVERY]
        self.count = len(self._pairs)
        self[0]

    def __getitem__(self, index: int) -> Batch:
        return random_crop(self._pairs[epoch_order(self.count, self._seed, index)], self._crop, self._seed, index)

    @torch.no_grad()
    def validate(self, network: StereoNetwork) -> Validated:
        device = next(network.parameters()).device
        errors: list[Tensor] = []
        for pair in self._held_out:
            top, bottom = (image.to(device).permute(0, 3, 1, 2) for image in (pair.top, pair.bottom))
            prediction = network(top, bottom, network.conventions.iterations, elevation=pair.elevation.to(device))
            errors.append(photometric_loss(top, bottom, prediction.disparity))
        return Validated("photometric_error", {"photometric_error": torch.stack(errors).mean().item()}, [])
