import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from labelled_folders import write_helvipad
from scenery import targets_pair

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.geometry.sphere import Grid, disparity_from_range
from dfi_omnistereo_ros.training.preparation import build_network, open_data
from dfi_omnistereo_ros.training.recipe import Data, Recipe
from dfi_omnistereo_ros.training.rendered import RenderedSamples

RECIPES = Path(__file__).parents[2] / "config/recipes"
HELVIPAD_ROWS = slice(96, 352)
HELVIPAD_GRID = Grid(256, 960, (-42, 54))
HELVIPAD_BASELINE = 0.191


@pytest.fixture(scope="module")
def helvipad(tmp_path_factory):
    return write_helvipad(tmp_path_factory.mktemp("helvipad"))


def test_the_shipped_recipes_load():
    recipes = {path.stem: Recipe.load(path) for path in RECIPES.glob("*.yaml")}
    assert (recipes["paper_a"].learning_rate, recipes["paper_b"].stage) == (2e-4, "B")
    with pytest.raises(InputError, match="exactly one of steps and epochs"):
        Recipe.load(RECIPES / "paper_a.yaml", {"steps": 5})


def test_the_cache_gives_what_was_rendered_and_each_epoch_visits_all_of_it(tmp_path):
    data = Data(crop=(32, 32), scenes=3, cache=str(tmp_path / "new"))
    cached = RenderedSamples(data, 0)
    torch.testing.assert_close(cached[1], RenderedSamples(replace(data, cache=None), 0)[1], equal_nan=True)
    epochs = (range(3), range(3, 6))
    first, second = (sorted(cached[index].top.numpy().tobytes() for index in epoch) for epoch in epochs)
    assert first == second
    assert len(list((tmp_path / "new").iterdir())) == 3


@pytest.mark.parametrize(("labels", "align"), [("corrected", False), ("legacy", True)])
def test_helvipad_samples(recipe, helvipad, labels, align):
    recipe = recipe(data={"kind": "helvipad", "path": str(helvipad), "labels": labels, "align": align, "fraction": 0.5})
    conventions = build_network(recipe).conventions
    samples, _ = open_data(recipe, conventions)
    top, _, label, elevation = (part[0].numpy() for part in samples[0])
    true_top, _, depth = (view[HELVIPAD_ROWS] for view in targets_pair(top_at=(0, 0, HELVIPAD_BASELINE)))
    expected = disparity_from_range(depth, HELVIPAD_GRID.elevations, HELVIPAD_BASELINE, labels == "legacy")
    np.testing.assert_allclose(label, np.degrees(expected) / HELVIPAD_GRID.row_deg, atol=0.01)
    np.testing.assert_allclose(elevation, HELVIPAD_GRID.elevations.ravel(), atol=1e-6)
    assert samples.count == 1
    assert (conventions.labels, conventions.align) == (labels, align)
    assert (np.abs(top[20:-20].astype(int) - true_top[20:-20]).mean() < 4) == align


def test_faults_are_named_before_training_starts(cli, recipe_file, own_folder, tmp_path):
    folder = shutil.copytree(own_folder, tmp_path / "data")

    def refusal(*changes):
        code, text = cli("train", recipe_file(), "--out", tmp_path / "run", "--set", f"data.path={folder}", *changes)
        assert code == 1 and len(text.splitlines()) == 1 and not (tmp_path / "run").exists()
        return text

    assert "unknown key 'learning_rat'" in refusal("learning_rat=1")
    assert "data.fracton" in refusal("data.fracton=1")
    assert "images_top" in refusal("data.kind=helvipad")
    assert "render command" in refusal("data.kind=samples")
    (folder / "train/depth/1.PNG").write_bytes(b"broken")
    assert "train/depth/1.PNG" in refusal()
    (folder / "train/depth/1.PNG").unlink()
    assert "train/depth/1 is missing" in refusal()
