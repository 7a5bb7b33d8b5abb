"""How far each odometry drifts on what `bag` made from a simulated walk: ours, and two others on our cloud.

Usage: python test/odometry.py SIMULATED_BAG OUTPUT_BAG
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros.bags.recordings import Recording
from dfi_omnistereo_ros.files import read_yaml
from dfi_omnistereo_ros.messages.decoding import points_of, stamp_of
from dfi_omnistereo_ros.messages.transforms import TransformTree, pose_matrix


def messages_of(bag, topic):
    return (record.message() for record in Recording(bag).read([topic]))


def pose_of(odometry):
    position = odometry.pose.pose.position
    turn = odometry.pose.pose.orientation
    return pose_matrix((position.x, position.y, position.z), Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]))


def true_poses(simulated, frame="bottom_camera"):
    """Like the odometries below, it gives each stamp's pose."""
    tree = TransformTree()
    poses = {}
    for record in Recording(simulated).read(["/tf", "/tf_static"]):
        tree.add(message := record.message())
        if record.topic == "/tf":
            poses[stamp_of(message.transforms[0])] = tree.between("odom", frame)
    return poses


def own_odometry(output):
    return {stamp_of(message): pose_of(message) for message in messages_of(output, "/omnistereo/odom")}


def kiss_icp(output, **mapping):
    """With the shipped settings, but for those of `mapping`."""
    from kiss_icp.config import KISSConfig
    from kiss_icp.kiss_icp import KissICP

    settings = read_yaml(Path(__file__).parents[1] / "config/kiss_icp.yaml")["/**"]["ros__parameters"]
    settings["mapping"].update(mapping)
    odometry = KissICP(KISSConfig(**settings))
    poses = {}
    for message in messages_of(output, "/omnistereo/points"):
        odometry.register_frame(points_of(message).astype(float), np.array([]))
        poses[stamp_of(message)] = odometry.last_pose.copy()
    return poses


def small_gicp(output):
    """From each cloud to the next, starting at the last step's motion."""
    import small_gicp

    poses = {}
    pose = step = np.eye(4)
    previous = None
    for message in messages_of(output, "/omnistereo/points"):
        points = points_of(message).astype(float)
        cloud, tree = small_gicp.preprocess_points(points[np.linalg.norm(points, axis=1) < 8], 0.1)
        if previous:
            step = small_gicp.align(
                previous[0], cloud, previous[1], step, max_correspondence_distance=0.3
            ).T_target_source
            pose = pose @ step
        poses[stamp_of(message)] = pose
        previous = cloud, tree
    return poses


def drift(poses, truth):
    """The distance travelled, and how far from the truth the odometry ends."""
    stamps = sorted(poses)
    travelled = np.linalg.norm(np.diff([truth[stamp][:3, 3] for stamp in stamps], axis=0), axis=1).sum()
    found, true = (np.linalg.inv(path[stamps[0]]) @ path[stamps[-1]] for path in (poses, truth))
    return travelled, np.linalg.norm((found - true)[:3, 3])


def stretch_drift(poses, truth, metres=10.0):
    """The mean error over every stretch of this length, as a share of it. On a loop, errors cancel by the end."""
    stamps = sorted(poses)
    way = np.cumsum([0, *np.linalg.norm(np.diff([truth[stamp][:3, 3] for stamp in stamps], axis=0), axis=1)])
    stretches = [
        stamps[first : last + 1] for first, last in enumerate(way.searchsorted(way + metres)) if last < len(way)
    ]
    drifts = [drift({stamp: poses[stamp] for stamp in stretch}, truth) for stretch in stretches]
    return np.mean([miss / travelled for travelled, miss in drifts]) if drifts else np.nan


if __name__ == "__main__":
    simulated, output = sys.argv[1:]
    truth = true_poses(simulated)
    for odometry in (own_odometry, kiss_icp, small_gicp):
        if odometry is own_odometry or find_spec(odometry.__name__):
            poses = odometry(output)
            travelled, miss = drift(poses, truth)
            print(f"{odometry.__name__}: {miss:.3f} m off after {travelled:.1f} m: {miss / travelled:.2%}")
            print(f"  over stretches of 10 m: {stretch_drift(poses, truth):.2%}")
