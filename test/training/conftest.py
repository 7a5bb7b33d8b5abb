import pytest
import yaml
from labelled_folders import write_own_folder

from dfi_omnistereo_ros.training.recipe import Recipe


@pytest.fixture(scope="session")
def own_folder(tmp_path_factory):
    return write_own_folder(tmp_path_factory.mktemp("own"))


@pytest.fixture
def recipe_file(own_folder, tmp_path):
    """Writes a recipe for a few steps on `own_folder`, with changes."""

    def write(**changes):
        data = {"kind": "folder", "path": str(own_folder), "crop": [64, 96], "augment": "none"}
        values = {"size": "lite", "data": data, "steps": 4, "batch": 2, "workers": 0, "learning_rate": 1e-3}
        path = tmp_path / "recipe.yaml"
        path.write_text(yaml.safe_dump(values | changes))
        return path

    return write


@pytest.fixture
def recipe(recipe_file):
    return lambda **changes: Recipe.load(recipe_file(**changes))
