import shutil
import signal
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dfi_omnistereo_ros.model.loading import checkpoint
from dfi_omnistereo_ros.training import resumption
from dfi_omnistereo_ros.training.trainer import Trainer

DATA = Path(__file__).parents[1] / "data"


def test_a_killed_run_resumes_where_it_was(cli, recipe_file, tmp_path):
    recipe = recipe_file(steps=30, save_every_seconds=0, optimizer="muon", accumulate=2)
    killed = tmp_path / "killed"
    whole = tmp_path / "whole"
    with subprocess.Popen([sys.executable, "-m", "dfi_omnistereo_ros", "train", recipe, "--out", killed]) as process:
        while not (killed / "resume.pt").exists() or torch.load(killed / "resume.pt")["progress"]["step"] < 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    assert not torch.load(killed / "resume.pt")["progress"]["finished"]
    for folder in (killed, whole):
        assert cli("train", recipe, "--out", folder, "--set", "save_every_seconds=99")[0] == 0
    torch.testing.assert_close(load_file(killed / "last.safetensors"), load_file(whole / "last.safetensors"))
    assert "another 'batch'" in cli("train", recipe, "--out", whole, "--set", "batch=3")[1]
    tags = EventAccumulator(str(whole)).Reload().Tags()
    assert {"train/loss", "validation/depth_mae"} <= set(tags["scalars"]) and tags["images"]


def test_a_run_that_ends_during_its_first_save_resumes(recipe, tmp_path, monkeypatch):
    save_state = resumption.save_state

    def until_there_are_weights(folder, *parts):
        if (folder / "last.safetensors").exists():
            raise KeyboardInterrupt
        save_state(folder, *parts)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resumption, "save_state", until_there_are_weights)
        Trainer(recipe(), tmp_path / "run").run()
    assert Trainer(recipe(), tmp_path / "run").run().finished


def test_weights_that_are_no_run_are_never_overwritten(cli, recipe_file, tmp_path):
    shutil.copy(DATA / "version_1.safetensors", tmp_path / "last.safetensors")
    code, text = cli("train", recipe_file(), "--out", tmp_path)
    assert code == 1 and "no resume.pt" in text


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_of_an_earlier_release_goes_on_in_its_own_design(recipe, tmp_path, version):
    weights = shutil.copy(DATA / f"version_{version}.safetensors", tmp_path / "last.safetensors")
    stored = asdict(recipe())
    for key in ("gamma", "outlier_px", "start_share"):
        del stored[key]
    if version == 1:
        del stored["thin_weight"], stored["data"]["cache"]
    network = checkpoint.load(weights)
    parameters = list(network.parameters())[: -2 if version == 1 else None]  # version 2 added two tensors
    optimizer = torch.optim.AdamW([{"params": parameters, "peak": 1e-3, "orthogonal": False}])
    progress = {"step": 2, "seconds": 1.0, "best": 9.0, "finished": False}
    state = {"network": load_file(weights), "optimizer": optimizer.state_dict(), "recipe": stored, "progress": progress}
    torch.save(state, tmp_path / "resume.pt")
    trainer = Trainer(recipe(), tmp_path)
    torch.testing.assert_close(trainer.network.state_dict(), network.state_dict())
    assert trainer.progress.step == 2
    assert trainer.run().step == 4
    assert checkpoint.load(weights).config == network.config
