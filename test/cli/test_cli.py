import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image
from scenery import BASELINE, targets_pair

from dfi_omnistereo_ros import DepthEstimator, Rig
from dfi_omnistereo_ros.cli import COMMANDS
from dfi_omnistereo_ros.images import read_image, write_image
from dfi_omnistereo_ros.tools.demo import render_walk, report, through_estimator


def test_help_imports_nothing_heavy(cli):
    listing = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dfi_omnistereo_ros", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert all(command in listing.stdout and cli(command, "--help")[0] == 0 for command in COMMANDS)
    assert not any(name in listing.stderr for name in ("numpy", "torch", "cv2"))


def test_infer_writes_what_the_estimator_gives(cli, image_files, targets, tmp_path):
    assert cli("infer", *image_files, "--baseline", BASELINE, "--model", "lite", "--out", tmp_path)[0] == 0
    frame = DepthEstimator(Rig(BASELINE))(*targets[:2])
    for name in ("depth", "disparity"):
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), getattr(frame, name))
    vertices = np.frombuffer((tmp_path / "cloud.ply").read_bytes().split(b"end_header\n", 1)[1], "3<f4, 3u1")
    np.testing.assert_array_equal(vertices["f0"], frame.points[np.isfinite(frame.depth)])
    np.testing.assert_array_equal(vertices["f1"], frame.colour[np.isfinite(frame.depth)])
    assert read_image(tmp_path / "preview.png").shape[1] == 960


@pytest.mark.parametrize("name", ["grey.png", "alpha.png", "deep.png", "deep.TIFF", "é ü.JPG"])
def test_images_as_cameras_save_them(targets, tmp_path, name):
    rgb = targets[1]
    bgr, grey = rgb[..., ::-1], cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    forms = {"grey": grey, "alpha": np.dstack([bgr, np.full_like(grey, 255)]), "deep": bgr.astype(np.uint16) * 257}
    cv2.imwrite(str(tmp_path / name), forms.get(name.split(".")[0], bgr))
    assert np.abs(read_image(tmp_path / name).astype(int) - (grey[..., None] if "grey" in name else rgb)).mean() < (
        2.5 if "JPG" in name else 1e-9
    )


def test_bad_input_gets_one_line_and_writes_nothing(cli, image_files, targets, tmp_path):
    top, bottom = image_files
    write_image(band := tmp_path / "band.png", targets[0][:300])
    (text := tmp_path / "text.png").write_text("not an image")
    (cut := tmp_path / "cut.png").write_bytes(top.read_bytes()[:50_000])
    (cut_jpeg := tmp_path / "cut.jpg").write_bytes(cv2.imencode(".jpg", targets[0])[1].tobytes()[:20_000])
    Image.new("1", (20_000, 10_000)).save(huge := tmp_path / "huge.png")
    good = ("--baseline", BASELINE)
    for arguments, cause in [
        ((tmp_path / "absent.png", bottom, *good), "absent.png"),
        ((text, bottom, *good), "text.png is not a readable image"),
        ((cut, bottom, *good), "cut.png is not a readable image"),
        ((cut_jpeg, bottom, *good), "cut.jpg is not a readable image"),
        ((huge, huge, *good), "size limit"),
        ((band, bottom, *good), "different sizes"),
        ((band, band, *good), "aspect"),
        ((top, bottom), "baseline"),
        ((top, bottom, "--baseline", 0), "baseline"),
        ((top, bottom, "--baseline", -0.2), "baseline"),
        ((top, bottom, "--baseline", "nan"), "baseline"),
        ((top, bottom, "--baseline", "0,2"), "baseline"),
        ((top, bottom, *good, "--model", text), "corrupt"),
        ((top, bottom, *good, "--model", "huge"), "lite, small, helvipad"),
        ((top, bottom, *good, "--device", "tpu"), "device"),
        ((top, bottom, *good, "--mask", band), "mask"),
        ((bottom, top, *good), "swapped"),
    ]:
        code, printed = cli("infer", *arguments, "--out", tmp_path / "out")
        assert code != 0 and cause in printed and len(printed.splitlines()) == 1, printed
        assert not (tmp_path / "out").exists()


def test_calibrate_then_infer(cli, tmp_path):
    paths, rig = [tmp_path / "top.png", tmp_path / "bottom.png"], tmp_path / "rig.yaml"
    for path, image in zip(paths, targets_pair(rpy_deg=(2, -1, 5), seed=1), strict=False):
        write_image(path, image)
    code, text = cli("calibrate", *paths, "--baseline", BASELINE, "--out", rig)
    assert (
        code == 0 and "before" in text and "version: 1" in rig.read_text() and (tmp_path / "rig_alignment.png").exists()
    )
    np.testing.assert_allclose(Rig.load(rig).rotation_deg, (2, -1, 5), atol=0.05)
    assert "never overwritten" in cli("calibrate", *paths, "--baseline", BASELINE, "--out", rig)[1]
    assert cli("infer", *paths, "--rig", rig, "--out", tmp_path / "out")[0] == 0


def test_the_demo_without_ros(tmp_path):
    shots = render_walk(2, 960)
    assert float(report(shots, through_estimator(shots, "lite", 0.1), tmp_path).split("median ")[1].split("%")[0]) < 3


def test_the_benchmark_reports_every_interface(cli, tmp_path):
    assert cli("benchmark", "--widths", 512, "--frames", 2, "--json", tmp_path / "a.json")[0] == 0
    peer, python, *others = json.loads((tmp_path / "a.json").read_text())
    assert peer["sgbm_ms"] > 0 and peer["match_ms"] > 0 and python["frame_ms"] > python["cloud_ms"] > 0
    assert {row["interface"] for row in others} >= {"infer", "bag"}
