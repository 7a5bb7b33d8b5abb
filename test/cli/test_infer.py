import cv2
import numpy as np
import pytest
from PIL import Image
from scenery import BASELINE

from dfi_omnistereo_ros import DepthEstimator, Rig
from dfi_omnistereo_ros.images import read_image, write_image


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
    bgr = rgb[..., ::-1]
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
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
        ((cut_jpeg, bottom, *good), "cut.jpg is a damaged JPEG"),
        ((huge, huge, *good), "size limit"),
        ((band, bottom, *good), "aspect"),
        (("top.mp4", "bottom.mp4", *good), "use bag"),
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
