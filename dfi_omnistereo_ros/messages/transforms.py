"""TF messages and 4 × 4 matrices."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InputError
from .conversion import Messages
from .frames import BODY_FROM_OPTICAL, is_optical

TF = "tf2_msgs/msg/TFMessage"


def pose_matrix(position: Any, rotation: Rotation) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3] = rotation.as_matrix()
    matrix[:3, 3] = position
    return matrix


def _parts(messages: Messages, matrix: np.ndarray, point_type: str) -> tuple[Any, Any]:
    position = matrix[:3, 3].tolist()
    quaternion = Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()
    return (
        messages.make(f"geometry_msgs/msg/{point_type}", **dict(zip("xyz", position, strict=True))),
        messages.make("geometry_msgs/msg/Quaternion", **dict(zip("xyzw", quaternion, strict=True))),
    )


def pose_message(messages: Messages, matrix: np.ndarray) -> Any:
    position, orientation = _parts(messages, matrix, "Point")
    pose = messages.make("geometry_msgs/msg/Pose", position=position, orientation=orientation)
    return messages.make("geometry_msgs/msg/PoseStamped", header=messages.header, pose=pose)


def tf_message(messages: Messages, children: dict[str, np.ndarray]) -> Any:
    """The pose of each child frame in the frame of `messages`."""
    transforms = []
    for child, matrix in children.items():
        translation, rotation = _parts(messages, matrix, "Vector3")
        transform = messages.make("geometry_msgs/msg/Transform", translation=translation, rotation=rotation)
        fields = {"header": messages.header, "child_frame_id": child, "transform": transform}
        transforms.append(messages.make("geometry_msgs/msg/TransformStamped", **fields))
    return messages.make(TF, transforms=transforms)


class TransformTree:
    """The latest transform of each frame: enough for sensors on one robot."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, np.ndarray]] = {}

    def add(self, message: Any) -> None:
        for stamped in message.transforms:
            t = stamped.transform.translation
            q = stamped.transform.rotation
            if not np.linalg.norm([q.x, q.y, q.z, q.w]) > 0:
                raise InputError(f"the transform of {stamped.child_frame_id} has no valid rotation")
            matrix = pose_matrix((t.x, t.y, t.z), Rotation.from_quat((q.x, q.y, q.z, q.w)))
            self._parents[stamped.child_frame_id.lstrip("/")] = stamped.header.frame_id.lstrip("/"), matrix

    def _ancestors(self, frame: str) -> dict[str, np.ndarray]:
        """The frame's pose in itself and in each frame above it."""
        frame = frame.lstrip("/")
        pose = np.eye(4)
        poses = {}
        while frame not in poses:
            poses[frame] = pose
            frame, step = self._parents.get(frame, (frame, np.eye(4)))
            pose = step @ pose
        return poses

    def root(self, frame: str) -> str:
        """The topmost frame above this one."""
        return list(self._ancestors(frame))[-1]

    def from_body_of(self, target: str, camera: str) -> np.ndarray:
        """Takes points from body axes at `camera`, which may be an optical frame, to `target`."""
        matrix = self.between(target, camera)
        return matrix @ BODY_FROM_OPTICAL.T if is_optical(camera) else matrix

    def between(self, target: str, source: str) -> np.ndarray:
        """Takes points from `source` to `target`."""
        targets = self._ancestors(target)
        for frame, pose in self._ancestors(source).items():
            if frame in targets:
                return np.linalg.inv(targets[frame]) @ pose
        raise InputError(f"no transform in /tf or /tf_static connects the frames {source!r} and {target!r}")
