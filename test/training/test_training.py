import json
import math
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import yaml
from scenery import ALIGNED, targets_pair
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dfi_omnistereo_ros import InputError, Rig
from dfi_omnistereo_ros.datasets.labelled import Labels
from dfi_omnistereo_ros.evaluation.metrics import Scores, frame_figures
from dfi_omnistereo_ros.geometry.sphere import Grid, disparity_from_range
from dfi_omnistereo_ros.images import write_image
from dfi_omnistereo_ros.model.loading import checkpoint
from dfi_omnistereo_ros.model.loading.presets import load_network
from dfi_omnistereo_ros.simulation.crops import render_scene
from dfi_omnistereo_ros.training.augment import lowered, zoomed
from dfi_omnistereo_ros.training.batches import RenderedSamples
from dfi_omnistereo_ros.training.losses import photometric_loss, sequence_loss, silog
from dfi_omnistereo_ros.training.preparation import build_network, open_data
from dfi_omnistereo_ros.training.recipe import Data, Recipe
from dfi_omnistereo_ros.training.trainer import Trainer

RECIPES = Path(__file__).parents[2] / "config/recipes"
SEQUENCES = ("20240120_REC_01_IN", "20240120_REC_02_NOUT")


@pytest.fixture(scope="module")
def own_folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("own")
    ALIGNED.save(root / "rig.yaml")
    for split in ("train", "val"):
        for seed in range(2):
            top, bottom, depth = targets_pair(256, seed=seed)
            for name, image in (
                ("top", top[..., ::-1]),
                ("bottom", bottom[..., ::-1]),
                ("depth", (depth * 1000).astype(np.uint16)),
            ):
                (root / split / name).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(root / split / name / f"{seed}.PNG"), image)
    return root


@pytest.fixture(scope="module")
def helvipad(tmp_path_factory):
    """The data set's layout and units, with a rendered scene at half size from a tilted rig."""
    root, (top, bottom, depth) = (
        tmp_path_factory.mktemp("helvipad"),
        (x[96:352] for x in targets_pair(rpy_deg=(1, 0, 2), top_at=(0, 0, 0.191))),
    )
    labels = {"depth_maps": depth * 256}
    for suffix, legacy in (("", True), ("_corrected", False)):
        labels[f"disparity_maps{suffix}"] = (
            np.degrees(disparity_from_range(depth, Grid(256, 960, (-42, 54)).elevations, 0.191, legacy)) * 2048
        )
    for split in ("train", "val", "test"):
        for sequence in SEQUENCES:

            def path(folder, suffix, place=(split, sequence)):
                (parent := root / place[0] / folder / place[1]).mkdir(parents=True)
                return parent / f"0001.{suffix}"

            write_image(path("images_top", "jpg"), top)
            write_image(path("images_bottom", "jpg"), bottom)
            for name, label in labels.items():
                cv2.imwrite(str(path(name.replace("maps", "maps_augmented"), "png")), label.astype(np.uint16))
                cv2.imwrite(str(path(name, "png")), label.astype(np.uint16) * (np.arange(256)[:, None] % 8 == 0))
    return root


def recipe_for(folder, **changes):
    data = Data("folder", str(folder), crop=(64, 96), augment="none")
    return Recipe(
        **{"size": "lite", "data": data, "steps": 4, "batch": 2, "workers": 0, "learning_rate": 1e-3, **changes}
    )


def recipe_file(folder, path, **changes):
    data = {"kind": "folder", "path": str(folder), "crop": [64, 96], "augment": "none"}
    path.write_text(yaml.safe_dump({"size": "lite", "data": data, "steps": 4, "batch": 2, "workers": 0, **changes}))
    return path


def one_batch(trainer):
    return tuple(
        torch.from_numpy(np.concatenate(part)) for part in zip(trainer.samples[0], trainer.samples[1], strict=True)
    )


def test_metrics_worked_out_by_hand():
    predicted = np.array([[2.0, 5, 3], [1, 1, 1]])
    sparse, dense = np.array([[1.0, np.nan, 6], [np.nan] * 3]), np.array([[1.0, 2, 6], [4, 4, np.nan]])
    figures = frame_figures(*(Labels(x, 2 * x) for x in (predicted, sparse, dense)))
    # Errors are 1 and 3. Only the first row is labelled at both ends: |(1 − 6) − (2 − 3)| = 4.
    assert list(figures.values()) == pytest.approx([4, 2 * 5**0.5, 0.75, 8, 2, 5**0.5, 0.75, 4])
    scores = Scores()
    scores.add(figures, "indoor")
    scores.add(frame_figures(*(Labels(x[1:], x[1:]) for x in (predicted, dense, dense))), "night")
    means = scores.means()
    assert (means["overall"]["depth_mae"], means["overall"]["depth_lrce"], means["night"]["depth_lrce"]) == (
        2.5,
        4,
        None,
    )


def test_losses_worked_out_by_hand():
    label, valid = torch.tensor([2.0, 2.0, 9.0]), torch.tensor([True, True, False])
    assert silog(label * torch.tensor([math.e, 1, 7]), label, valid) == pytest.approx((0.5 - 0.85 * 0.25) ** 0.5)
    assert sequence_loss([label + 0.5, label + 2, label - 1], label, valid, "A") == pytest.approx(
        0.125 + 2 * 0.9**15 + 1
    )
    for mask in (valid, valid & False):  # a perfect estimate, and no label at all
        estimate = label.clone().requires_grad_()
        silog(estimate, label, mask).backward()
        assert estimate.grad.isfinite().all()


def test_the_cache_gives_what_was_rendered_and_each_epoch_visits_all_of_it(tmp_path):
    data = Data(crop=(32, 32), scenes=3, cache=str(tmp_path / "new"))
    plain, cached = RenderedSamples(replace(data, cache=None), 0), RenderedSamples(data, 0)
    for got, expected in zip(cached[1], plain[1], strict=True):
        np.testing.assert_array_equal(got, expected)
    first, second = (sorted(cached[index][0].tobytes() for index in epoch) for epoch in (range(3), range(3, 6)))
    assert first == second and len(list((tmp_path / "new").iterdir())) == 3


def test_lowering_the_top_view_keeps_the_labels_true():
    torch.manual_seed(0)
    bottom = torch.rand(16, 3, 64, 8)
    views, label = lowered(torch.stack([bottom.roll(5, 2), bottom]), torch.full((16, 64, 8), 5.0))
    assert len(label.unique()) > 3
    for top, original, disparity in zip(views[0], bottom, label[:, 0, 0].long(), strict=True):
        assert torch.equal(top[:, disparity:], original[:, :-disparity])


def test_zooming_keeps_the_labels_true():
    torch.manual_seed(0)
    bottom = torch.rand(16, 3, 64, 8)
    views, label = zoomed(torch.stack([bottom.roll(5, 2), bottom]), torch.full((16, 64, 8), 5.0), 2)
    assert label.unique().tolist() == [5, 10]
    for top, bottom, disparity in zip(*views, label[:, 0, 0].long(), strict=True):
        torch.testing.assert_close(top[:, disparity + 4 : -4], bottom[:, 4 : -4 - disparity])


def test_rendered_labels_say_where_the_match_is():
    errors = []
    for top, bottom, disparity in zip(*render_scene(3, 0, (128, 96)), strict=True):
        columns, rows = np.meshgrid(np.arange(96, dtype=np.float32), np.arange(128, dtype=np.float32))
        seen = rows + disparity < 125
        warped = (
            cv2.remap(top, columns, np.minimum(rows + disparity + off, 127), cv2.INTER_LINEAR) for off in (-1, 0, 1)
        )
        errors.append([np.abs(image.astype(int) - bottom)[seen].clip(0, 20).sum() for image in warped])
    assert np.sum(errors, axis=0).argmin() == 1


@pytest.mark.parametrize("size", ["small", "helvipad"])
def test_each_stage_learns_and_changes_exactly_its_parameters(own_folder, backbones, tmp_path, size):
    recipe = recipe_for(
        own_folder, size=size, backbone=str(backbones / "depth_anything"), iterations=2, learning_rate=5e-4
    )
    for stage in "AB":
        trainer = Trainer(recipe, tmp_path / stage)
        before, batch = (
            {name: weight.clone() for name, weight in trainer.network.named_parameters()},
            one_batch(trainer),
        )
        losses = [trainer.step([batch], 1.0)[0] for _ in range(8 if stage == "A" else 16)]
        assert min(losses[-4:]) < 0.95 * losses[0]
        still = {name for name, weight in trainer.network.named_parameters() if torch.equal(weight, before[name])}
        frozen = {name for name in before if name.startswith("front.foundation." + "encoder" * (stage == "B"))}
        # Parts of the decoder that no output depends on.
        unused = ("fusion_stage.layers.0.residual_layer1",) + (
            "fusion_stage.layers.3",
            "convs.0",
            "reassemble_stage.layers.0",
        ) * (size == "small")
        assert still == frozen | {name for name in before if any(part in name for part in unused)}
        assert sorted(group["peak"] for group in trainer.optimizer.param_groups) == [5e-4 / 50] * (stage == "B") + [
            5e-4
        ]
        checkpoint.save(trainer.network, tmp_path / "a.safetensors")
        recipe = replace(recipe, size=None, backbone=None, start_from=str(tmp_path / "a.safetensors"), stage="B")


def test_no_labels_or_a_non_finite_loss_never_spoil_the_weights(own_folder, tmp_path):
    trainer = Trainer(recipe_for(own_folder, optimizer="muon"), tmp_path)
    top, bottom, label = one_batch(trainer)
    assert trainer.step([(top, bottom, label)], 1.0)
    before = {
        name: tensor.clone() for name, tensor in trainer.network.state_dict().items() if tensor.is_floating_point()
    }
    assert trainer.step([(top, bottom, label * torch.nan)], 1.0) is None
    overflow = trainer.network.front.aggregation.lateral.conv.register_forward_hook(
        lambda *arguments: arguments[2] * torch.inf
    )
    assert trainer.step([(top, bottom, label)], 1.0) is None
    overflow.remove()
    assert all(torch.equal(tensor, trainer.network.state_dict()[name]) for name, tensor in before.items())


def test_a_killed_run_resumes_where_it_was(cli, own_folder, tmp_path):
    recipe = recipe_file(
        own_folder, tmp_path / "a.yaml", steps=60, save_every_seconds=0, optimizer="muon", accumulate=2
    )
    with subprocess.Popen(
        [sys.executable, "-m", "dfi_omnistereo_ros", "train", recipe, "--out", tmp_path / "killed"]
    ) as process:
        while not (tmp_path / "killed/resume.pt").exists():
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGKILL)
    assert 0 < torch.load(tmp_path / "killed/resume.pt", weights_only=True)["progress"]["step"] < 60
    for name in ("killed", "whole"):
        assert cli("train", recipe, "--out", tmp_path / name, "--set", "save_every_seconds=99")[0] == 0
    torch.testing.assert_close(
        *(load_network(tmp_path / name / "last.safetensors").state_dict() for name in ("killed", "whole"))
    )
    assert "another 'batch'" in cli("train", recipe, "--out", tmp_path / "whole", "--set", "batch=3")[1]
    tags = EventAccumulator(str(tmp_path / "whole")).Reload().Tags()
    assert {"train/loss", "validation/depth_mae"} <= set(tags["scalars"]) and tags["images"]


def test_two_processes_under_torchrun(own_folder, tmp_path):
    recipe = recipe_file(own_folder, tmp_path / "a.yaml", steps=None, epochs=12, batch=1, accumulate=2)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    result = subprocess.run(
        [*launcher, "-m", "dfi_omnistereo_ros", "train", recipe, "--out", tmp_path / "run"],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0 and result.stdout.count("6 steps") == 1, result.stderr[
        -2000:
    ]  # 12 × 2 frames, 4 a step


@pytest.mark.parametrize("pool", [0, 8, 64])
def test_fine_tuning_on_rendered_scenes(tmp_path, pool):
    data = Data(crop=(64, 64), scenes=20, fraction=0.2, pool=pool, validation_frames=1)
    trainer = Trainer(
        Recipe(start_from="lite", data=data, steps=3, batch=2, learning_rate=1e-5, freeze_norms=True), tmp_path
    )
    assert trainer.samples.count == 16 and trainer.run().best < 1


@pytest.mark.parametrize(("labels", "align"), [("corrected", False), ("legacy", True)])
def test_helvipad_samples(helvipad, labels, align):
    recipe = recipe_for(helvipad, data=Data("helvipad", str(helvipad), labels=labels, align=align, fraction=0.5))
    conventions = build_network(recipe).conventions
    samples, _ = open_data(recipe, conventions)
    top, _, label = samples[0]
    true_top, _, depth = (x[96:352] for x in targets_pair(top_at=(0, 0, 0.191)))
    expected = (
        np.degrees(disparity_from_range(depth, Grid(256, 960, (-42, 54)).elevations, 0.191, labels == "legacy")) / 0.375
    )
    np.testing.assert_allclose(label[0], expected, atol=0.01)
    assert samples.count == 1 and (conventions.labels, conventions.align) == (labels, align)
    assert (np.abs(top[0, 20:-20].astype(int) - true_top[20:-20]).mean() < 4) == align


def test_evaluate_on_helvipad_and_on_a_folder(cli, helvipad, own_folder, tmp_path):
    code, text = cli("evaluate", helvipad, "--labels", "legacy", "--out", tmp_path)
    scores = json.loads((tmp_path / "metrics.json").read_text())["scores"]
    assert (
        code == 0
        and "0.158" in text
        and {"overall", "indoor", "night"} < scores.keys()
        and (tmp_path / "worst_0.png").exists()
    )
    assert scores["overall"]["depth_mare"] < 0.04 and scores["overall"]["disparity_mare"] < 0.04
    code, text = cli("evaluate", own_folder, "--split", "val")
    assert code == 0 and "overall" in text and "paper" not in text


def test_faults_are_named_before_training_starts(cli, own_folder, tmp_path):
    folder = shutil.copytree(own_folder, tmp_path / "data")
    recipe = recipe_file(folder, tmp_path / "a.yaml")

    def refusal(*options):
        code, text = cli("train", recipe, "--out", tmp_path / "run", *options)
        assert code == 1 and len(text.splitlines()) == 1 and not (tmp_path / "run").exists()
        return text

    assert "unknown key 'learning_rat'" in refusal("--set", "learning_rat=1") and "data.fracton" in refusal(
        "--set", "data.fracton=1"
    )
    assert "images_top" in refusal("--set", "data.kind=helvipad")
    (folder / "train/depth/1.PNG").write_bytes(b"broken")
    assert "train/depth/1.PNG" in refusal()
    (folder / "train/depth/1.PNG").unlink()
    assert "train/depth/1 is missing" in refusal()


def test_the_shipped_recipes_load():
    recipes = {path.stem: Recipe.load(path) for path in RECIPES.glob("*.yaml")}
    assert (recipes["paper_a"].learning_rate, recipes["paper_b"].stage) == (2e-4, "B")
    with pytest.raises(InputError, match="exactly one of steps and epochs"):
        Recipe.load(RECIPES / "paper_a.yaml", {"steps": 5})


def test_fine_tuning_on_an_unlabelled_bag(cli, walk_bag, tmp_path):
    Rig(0.2).save(tmp_path / "rig.yaml")
    biased = load_network("lite")  # which leaves the photometric loss something to correct
    biased.update.head.output.bias.data[0] += 0.15
    checkpoint.save(biased, tmp_path / "biased.safetensors")
    changes = (
        f"start_from={tmp_path / 'biased.safetensors'}",
        f"data.path={walk_bag}",
        f"data.rig={tmp_path / 'rig.yaml'}",
        "data.crop=[128, 96]",
        "steps=12",
        "validate_every=1",
    )
    assert cli("train", RECIPES / "adapt.yaml", "--out", tmp_path / "run", "--set", *changes)[0] == 0
    errors = [
        event.value
        for event in EventAccumulator(str(tmp_path / "run")).Reload().Scalars("validation/photometric_error")
    ]
    assert len(errors) == 12 and errors[-1] < 0.99 * errors[0], errors


def test_the_photometric_loss_is_least_at_the_true_disparity():
    top, bottom, depth = (torch.from_numpy(x[None, 24:104]) for x in targets_pair(256))
    true = (
        disparity_from_range(depth, torch.from_numpy(Grid(128, 256).elevations[24:104]), 0.2, xp=torch) * 128 / math.pi
    )
    losses = [
        photometric_loss(top.permute(0, 3, 1, 2) * 0.8, bottom.permute(0, 3, 1, 2), true + off)
        for off in (-0.4, 0, 0.4)
    ]
    assert np.argmin(losses) == 1
