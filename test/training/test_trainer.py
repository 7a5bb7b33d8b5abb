import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from dfi_omnistereo_ros.model.loading import checkpoint
from dfi_omnistereo_ros.model.loading.presets import load_network
from dfi_omnistereo_ros.training.recipe import Data, Recipe
from dfi_omnistereo_ros.training.samples import joined
from dfi_omnistereo_ros.training.trainer import Trainer


def one_batch(trainer):
    return joined([trainer.samples[0], trainer.samples[1]])


def checked_step(trainer, batch):
    trainer.step([batch], 1.0)
    return trainer.check()


@pytest.mark.parametrize("size", ["small", "helvipad", "column"])
def test_each_stage_learns_and_changes_exactly_its_parameters(recipe, backbones, tmp_path, size):
    recipe = recipe(size=size, backbone=str(backbones / "depth_anything"), iterations=2, learning_rate=5e-4)
    for stage in "AB":
        trainer = Trainer(recipe, tmp_path / stage)
        before = {name: weight.clone() for name, weight in trainer.network.named_parameters()}
        batch = one_batch(trainer)
        losses = [checked_step(trainer, batch)[0] for _ in range(8 if stage == "A" else 20)]
        assert np.mean(losses[-4:]) < 0.95 * losses[0]
        still = {name for name, weight in trainer.network.named_parameters() if torch.equal(weight, before[name])}
        frozen = ["foundation.encoder.", "fusion_stage.layers.0.residual_layer1"]  # no output depends on the second
        if size == "small":  # which reads no relative depth
            frozen += ["fusion_stage.layers.3", "neck.convs.0", "reassemble_stage.layers.0"]
        frozen += ["foundation.decoder."] * (stage == "A")
        assert still == {name for name in before if any(part in name for part in frozen)}
        rates = sorted(group["peak"] for group in trainer.optimizer.param_groups)
        assert rates == ([5e-4] if stage == "A" else [5e-4 / 50, 5e-4])
        checkpoint.save(trainer.network, tmp_path / "a.safetensors")
        recipe = replace(recipe, size=None, backbone=None, start_from=str(tmp_path / "a.safetensors"), stage="B")


def test_no_labels_or_a_non_finite_loss_never_spoil_the_weights(recipe, tmp_path):
    trainer = Trainer(recipe(size="column", optimizer="muon"), tmp_path)
    batch = one_batch(trainer)
    assert checked_step(trainer, batch)
    tensors = checkpoint.stored_tensors(trainer.network)
    before = {name: tensor.clone() for name, tensor in tensors.items()}
    assert checked_step(trainer, batch._replace(label=batch.label * torch.nan)) is None
    with trainer.network.aggregation.output.conv.register_forward_hook(lambda *arguments: arguments[2] * torch.nan):
        assert checked_step(trainer, batch) is None
    torch.testing.assert_close(tensors, before, rtol=0, atol=0)
    assert checked_step(trainer, batch)  # nor the optimizer's moments


def test_the_final_weights_keep_their_share_of_the_start(recipe, tmp_path):
    for share in (0.0, 0.25):
        Trainer(recipe(size=None, start_from="lite", steps=2, start_share=share), tmp_path / str(share)).run()
    start, trained, blended = (
        load_network(model).front.classify.weight
        for model in ("lite", tmp_path / "0.0/last.safetensors", tmp_path / "0.25/last.safetensors")
    )
    assert not torch.allclose(start, trained)
    torch.testing.assert_close(blended, 0.25 * start + 0.75 * trained)


def test_two_processes_under_torchrun(recipe_file, tmp_path):
    recipe = recipe_file(steps=None, epochs=12, batch=1, accumulate=2)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = ["--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *address]
    train = ["-m", "dfi_omnistereo_ros", "train", recipe, "--out", tmp_path / "run"]
    result = subprocess.run([*torchrun, *train], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr[-2000:]
    assert result.stdout.count("6 steps") == 1  # 12 × 2 frames, 4 a step


@pytest.mark.parametrize("pool", [0, 64])
def test_fine_tuning_on_rendered_scenes_keeps_the_accuracy(tmp_path, pool):
    data = Data(crop=(64, 64), scenes=10, fraction=0.2, pool=pool, validation_frames=1)
    recipe = Recipe(start_from="lite", data=data, steps=3, batch=2, learning_rate=1e-5, freeze_norms=True, workers=0)
    trainer = Trainer(recipe, tmp_path)
    before = trainer.validate().figures["depth_mae"]
    assert trainer.samples.count == 2 * trainer.samples.group
    assert before != trainer.run().best == pytest.approx(before, rel=0.1)


def test_a_new_network_learns_to_match_stored_samples(tmp_path):
    torch.manual_seed(0)
    for scene in range(8):
        bottom = torch.randint(256, (4, 16, 8, 3), dtype=torch.uint8).repeat_interleave(4, 1).repeat_interleave(4, 2)
        shifts = torch.randint(1, 7, (4,)) * 4
        top = torch.stack([view.roll(int(shift), 0) for view, shift in zip(bottom, shifts, strict=True)])
        label = shifts[:, None, None].expand(4, 64, 32).float()
        parts = {"top": top, "bottom": bottom, "disparity": label.contiguous(), "elevation": torch.zeros(4, 64)}
        save_file(parts, tmp_path / f"{scene}.safetensors")
    data = Data("samples", str(tmp_path), crop=(64, 32), pool=64, augment="none")
    recipe = Recipe(size="column", data=data, steps=60, batch=4, optimizer="muon", learning_rate=4e-3, workers=0)
    trainer = Trainer(recipe, tmp_path / "run")
    before = trainer.validate().figures["error_px"]
    assert trainer.run().best < 0.5 * before
