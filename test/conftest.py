import os
from importlib.util import find_spec

import pytest
import torch
from scenery import targets_pair
from seeded import seeded_state

from dfi_omnistereo_ros.images import write_image
from dfi_omnistereo_ros.ros.transport import private_environment
from dfi_omnistereo_ros.simulation.walk import Walk

os.environ.update(private_environment())

if not find_spec("rclpy") and os.environ.get("OMNISTEREO_REQUIRE_ROS"):
    raise RuntimeError("rclpy is required here, and is not installed")


@pytest.fixture(scope="session")
def targets():
    """Top, bottom and true range, 960 × 480, in a room with targets ahead, left and above."""
    return targets_pair()


@pytest.fixture(scope="session")
def image_files(targets, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("images") / f"{name}.png" for name in ("top", "bottom")]
    for path, image in zip(paths, targets, strict=False):
        write_image(path, image)
    return paths


@pytest.fixture(scope="session")
def walk_bag(tmp_path_factory):
    """Six frames of a misaligned, unsynchronized rig."""
    from dfi_omnistereo_ros.simulation.recording import record_walk

    path = tmp_path_factory.mktemp("bags") / "walk"
    record_walk(path, Walk(640, misalignment_deg=(1.5, -2, 4)), frames=6, rate=10, speed=0.5, skew=0.004)
    return path


@pytest.fixture(scope="session")
def authors_checkpoint(tmp_path_factory):
    path = tmp_path_factory.mktemp("authors") / "seeded.pth"
    torch.save(seeded_state(), path)
    yield path
    path.unlink()


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """Folders in the hub's layout, with seeded weights: a narrow DINOv2 and a narrow Depth Anything."""
    import transformers

    torch.manual_seed(0)
    root = tmp_path_factory.mktemp("backbones")
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "image_size": 518}
    transformers.Dinov2Model(transformers.Dinov2Config(**sizes)).save_pretrained(root / "dinov2")
    config = transformers.DepthAnythingConfig(
        backbone_config={"model_type": "dinov2", **sizes},
        reassemble_hidden_size=32,
        neck_hidden_sizes=[16] * 4,
        fusion_hidden_size=16,
        initializer_range=0.1,
    )
    model = transformers.DepthAnythingForDepthEstimation(config)
    torch.nn.init.ones_(model.head.conv3.bias)
    model.save_pretrained(root / "depth_anything")
    return root


@pytest.fixture
def cli(capfd):
    """Runs a command in this process; returns its exit code and everything that it printed."""
    from dfi_omnistereo_ros.cli import main

    def run(*arguments):
        capfd.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capfd.readouterr())

    return run
