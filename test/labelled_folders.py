"""Small data sets on disk, in each layout that training and evaluation read."""

import cv2
import numpy as np
from scenery import ALIGNED, BASELINE, targets_pair

from dfi_omnistereo_ros.geometry.sphere import Grid, disparity_from_range
from dfi_omnistereo_ros.images import write_image

SEQUENCES = ("20240120_REC_01_IN", "20240120_REC_02_NOUT")


def _made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_label(path, counts):
    cv2.imwrite(str(_made(path)), counts.astype(np.uint16))


def write_own_folder(root):
    """Two frames each in the splits `train` and `val`."""
    ALIGNED.save(root / "rig.yaml")
    for split in ("train", "val"):
        for seed in range(2):
            top, bottom, depth = targets_pair(256, seed=seed)
            write_image(_made(root / split / "top" / f"{seed}.PNG"), top)
            write_image(_made(root / split / "bottom" / f"{seed}.PNG"), bottom)
            write_label(root / split / "depth" / f"{seed}.PNG", depth * 1000)
    return root


def write_helvipad(root):
    """The data set's layout and units, with a rendered scene at half size from a tilted rig."""
    top, bottom, depth = (x[96:352] for x in targets_pair(rpy_deg=(1, 0, 2), top_at=(0, 0, 0.191)))
    elevations = Grid(256, 960, (-42, 54)).elevations
    labels = {"depth_maps": depth * 256}
    for suffix, legacy in (("", True), ("_corrected", False)):
        labels[f"disparity_maps{suffix}"] = np.degrees(disparity_from_range(depth, elevations, 0.191, legacy)) * 2048
    lidar_rows = np.arange(256)[:, None] % 8 == 0
    for split in ("train", "val", "test"):
        for sequence in SEQUENCES:
            write_image(_made(root / split / "images_top" / sequence / "0001.jpg"), top)
            write_image(_made(root / split / "images_bottom" / sequence / "0001.jpg"), bottom)
            for name, label in labels.items():
                write_label(root / split / name.replace("maps", "maps_augmented") / sequence / "0001.png", label)
                write_label(root / split / name / sequence / "0001.png", label * lidar_rows)
    return root


def write_pairs(root):
    """Two groups of one pair each, with disparity labels."""
    top, bottom, depth = targets_pair()
    grid = Grid(*depth.shape)
    pixels = np.degrees(disparity_from_range(depth, grid.elevations, BASELINE)) / grid.row_deg
    for group, part in (("ahead", np.s_[120:360, 400:560]), ("left", np.s_[120:360, 160:320])):
        write_image(_made(root / group / "0" / "top.png"), top[part])
        write_image(root / group / "0" / "bottom.png", bottom[part])
        write_label(root / group / "0" / "disparity.png", pixels[part] * 256)
    return root
