"""From a recipe to the network and the data that it names."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..datasets.labelled import spread
from ..evaluation.folders import Validated, validate
from ..model.config import SIZES, Conventions
from ..model.loading.checkpoint import borrow, stored_tensors
from ..model.loading.presets import load_network
from ..model.network import StereoNetwork
from .batches import RenderedSamples, Samples
from .recipe import Recipe

_RENDERED_VALIDATION = (8, 960)  # panoramas, and their width


def build_network(recipe: Recipe) -> StereoNetwork:
    if recipe.size is None:
        network = load_network(str(recipe.start_from))
    else:
        config, conventions = SIZES[recipe.size]
        if recipe.backbone:
            config = replace(config, backbone=None if recipe.backbone == "none" else recipe.backbone)
        network = StereoNetwork(config, conventions)
    if recipe.head_from and network.config.family == "published":
        from ..model.loading import authors

        authors.borrow_head(network, Path(recipe.head_from).expanduser())
    elif recipe.head_from:
        borrow(stored_tensors(network), stored_tensors(load_network(recipe.head_from)), recipe.head_from)
    data = recipe.data
    network.conventions = replace(network.conventions, labels=data.labels, align=data.align or data.kind != "helvipad")
    return network


def open_data(recipe: Recipe, conventions: Conventions) -> tuple[Samples, Callable[[StereoNetwork], Validated]]:
    """The training samples, and how a network is validated."""
    data = recipe.data
    if data.kind == "rendered":
        from ..simulation.panoramas import RenderedSet

        return RenderedSamples(data, recipe.seed), partial(
            validate, RenderedSet(*_RENDERED_VALIDATION), data.validation_frames
        )
    if data.kind == "bag":
        from .unlabelled import BagSamples

        samples = BagSamples(recipe)
        return samples, samples.validate
    from ..datasets.folders import open_folder
    from .frames import FrameSamples, check_frames

    train, validation = (open_folder(Path(str(data.path)), data.kind, split, data.labels) for split in ("train", "val"))
    check_frames(validation, spread(validation, data.validation_frames))
    return FrameSamples(train, data, conventions, recipe.seed), partial(validate, validation, data.validation_frames)
