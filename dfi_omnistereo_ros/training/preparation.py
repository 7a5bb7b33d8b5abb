"""From a recipe to the network and the data that it names."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..datasets.labelled import spread
from ..evaluation.folders import Validated, validate
from ..model.config import Conventions
from ..model.families import TRAINING_SIZES, new_network
from ..model.loading.checkpoint import stored_tensors
from ..model.loading.presets import borrow_weights, load_network
from ..model.network import StereoNetwork
from .recipe import Recipe
from .samples import Samples
from .stored import StoredSamples
from .validation import validate_samples

_RENDERED_VALIDATION = (8, 960)  # panoramas, and their width


def build_network(recipe: Recipe) -> StereoNetwork:
    if recipe.size is None:
        network = load_network(str(recipe.start_from))
    else:
        config, conventions = TRAINING_SIZES[recipe.size]
        if recipe.backbone:
            config = replace(config, backbone=None if recipe.backbone == "none" else recipe.backbone)
        network = new_network(config, conventions)
    if recipe.head_from:
        borrow_weights(network, recipe.head_from)
    data = recipe.data
    network.conventions = replace(network.conventions, labels=data.labels, align=data.align or data.kind != "helvipad")
    return network


def blend_with_start(network: StereoNetwork, recipe: Recipe) -> None:
    start = stored_tensors(build_network(recipe))
    for name, tensor in stored_tensors(network).items():
        tensor.lerp_(start[name].to(tensor.device), recipe.start_share)


def open_data(recipe: Recipe, conventions: Conventions) -> tuple[Samples, Callable[[StereoNetwork], Validated]]:
    """The training samples, and how a network is validated."""
    data = recipe.data
    if data.kind == "rendered":
        from ..simulation.panoramas import RenderedSet
        from .rendered import RenderedSamples

        panoramas = RenderedSet(*_RENDERED_VALIDATION)
        return RenderedSamples(data, recipe.seed), partial(validate, panoramas, data.validation_frames)
    if data.kind == "samples":
        stored = StoredSamples(data, recipe.seed)
        return stored, partial(validate_samples, stored.held_out(data.validation_frames))
    if data.kind == "bag":
        from .unlabelled import BagSamples

        samples = BagSamples(recipe)
        return samples, samples.validate
    from ..datasets.folders import open_folder
    from .frames import FrameSamples, check_frames

    train, validation = (open_folder(Path(str(data.path)), data.kind, split, data.labels) for split in ("train", "val"))
    check_frames(validation, spread(validation, data.validation_frames))
    return FrameSamples(train, data, conventions, recipe.seed), partial(validate, validation, data.validation_frames)
