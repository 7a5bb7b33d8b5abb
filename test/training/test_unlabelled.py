from pathlib import Path

import numpy as np
import pytest
from scenery import ALIGNED
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dfi_omnistereo_ros import DepthEstimator, Rig
from dfi_omnistereo_ros.model.loading import checkpoint

ROOT = Path(__file__).parents[2]


@pytest.fixture
def adapt(cli, walk_bag, tmp_path):
    """Runs the `adapt` recipe with changes, and returns the run's folder."""
    Rig(0.2).save(tmp_path / "rig.yaml")

    def run(*changes):
        data = (f"data.path={walk_bag}", f"data.rig={tmp_path / 'rig.yaml'}", "data.crop=[128, 96]")
        code, text = cli(
            "train", ROOT / "config/recipes/adapt.yaml", "--out", tmp_path / "run", "--set", *data, *changes
        )
        assert code == 0, text
        return tmp_path / "run"

    return run


def test_the_images_correct_a_biased_teacher(adapt, tmp_path):
    biased = checkpoint.load(ROOT / "test/data/version_2.safetensors")
    biased.update.head.output.bias.data[0] += 0.15
    checkpoint.save(biased, tmp_path / "biased.safetensors")
    run = adapt(f"start_from={tmp_path / 'biased.safetensors'}", "steps=12", "validate_every=1")
    errors = [event.value for event in EventAccumulator(str(run)).Reload().Scalars("validation/photometric_error")]
    assert len(errors) == 12
    assert errors[-1] < 0.99 * errors[0]


def test_adapted_weights_still_leave_out_what_they_cannot_match(adapt, targets):
    top, bottom, truth = (view.copy() for view in targets)
    hidden = np.s_[150:330, 100:220]
    top[hidden] = top[150:330, 600:720][::-1]  # something that only the top camera sees

    def shares(model):
        frame = DepthEstimator(ALIGNED, model)(top, bottom)
        error = np.abs(frame.depth / truth[80:400] - 1)
        return (error < 0.1).mean(), (error > 0.2).mean()

    right_before, wrong_before = shares("lite")
    right, wrong = shares(adapt("steps=60") / "last.safetensors")
    assert right > right_before - 0.1
    assert wrong < wrong_before + 0.005
