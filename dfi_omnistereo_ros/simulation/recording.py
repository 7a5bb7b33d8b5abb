"""A rendered walk as a bag."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from ..bags.recordings import make_message
from ..bags.writing import new_bag
from ..depth.cloud import POINT
from ..messages.conversion import COMPRESSED, Messages
from ..messages.transforms import pose_matrix, pose_message, tf_message
from .route import Drive, pose_at
from .walk import CAMERA_HEIGHT, LIDAR_POSITION, Walk

START = 1_700_000_000 * 10**9
CAMERA_FRAME = "bottom_camera"


def _camera_message(messages: Messages, image: np.ndarray, jpeg: bool) -> Any:
    if not jpeg:
        return messages.image(image)
    data = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
    return messages.make(COMPRESSED, header=messages.header, format="rgb8; jpeg compressed bgr8", data=data.ravel())


def _mounts(walk: Walk) -> dict[str, np.ndarray]:
    level = Rotation.identity()
    tilted = Rotation.from_euler("xyz", walk.misalignment_deg, degrees=True)
    return {
        CAMERA_FRAME: pose_matrix((0, 0, CAMERA_HEIGHT), level),
        "top_camera": pose_matrix((0, 0, CAMERA_HEIGHT + walk.baseline), tilted),
        "lidar": pose_matrix(LIDAR_POSITION, level),
    }


def record_walk(
    path: Path,
    walk: Walk,
    frames: int,
    rate: float,
    speed: float,
    skew: float = 0.0,
    jpeg: bool = False,
    hidden_skew: float = 0.0,
    stops: int = 0,
) -> None:
    """The top camera exposes `skew` + `hidden_skew` seconds after the bottom one. Its stamps show only `skew`."""
    drive = Drive(speed, stops)
    suffix = "/compressed" * jpeg
    with new_bag(path) as bag:
        first_stamp = START + min(0, round(skew * 1e9))
        bag.write("/tf_static", first_stamp, tf_message(Messages(make_message, START, "base_link"), _mounts(walk)))
        for index in tqdm(range(frames), unit="frame", disable=None):
            seconds = index / rate
            stamp = START + round(seconds * 1e9)
            odom, camera, lidar = (Messages(make_message, stamp, frame) for frame in ("odom", CAMERA_FRAME, "lidar"))
            distance, turn = drive.at(seconds)
            pose = pose_matrix(*pose_at(distance, turn))
            bottom, depth = walk.view(distance, top=False, turn=turn, seconds=seconds)
            points = np.pad(walk.lidar(distance, turn, seconds), ((0, 0), (0, 0), (0, 1))).view(POINT)[..., 0]
            bag.write("/tf", stamp, tf_message(odom, {"base_link": pose}))
            bag.write("/ground_truth/pose", stamp, pose_message(odom, pose))
            bag.write("/ground_truth/depth", stamp, camera.image(depth))
            bag.write("/lidar/points", stamp, lidar.cloud(points))
            bag.write(f"/bottom/image_raw{suffix}", stamp, _camera_message(camera, bottom, jpeg))

            seconds += skew + hidden_skew
            stamp += round(skew * 1e9)
            distance, turn = drive.at(seconds)
            top, _ = walk.view(distance, top=True, turn=turn, seconds=seconds)
            camera = Messages(make_message, stamp, "top_camera")
            bag.write(f"/top/image_raw{suffix}", stamp, _camera_message(camera, top, jpeg))
