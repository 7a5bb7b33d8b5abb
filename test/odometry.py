"""KISS-ICP, with the shipped settings, on the clouds that `bag` made from a simulated walk.

Usage: python test/odometry.py SIMULATED_BAG OUTPUT_BAG
"""

import sys
from pathlib import Path

import numpy as np
from kiss_icp.config import KISSConfig
from kiss_icp.kiss_icp import KissICP

from dfi_omnistereo_ros.bags.recordings import Recording
from dfi_omnistereo_ros.files import read_yaml
from dfi_omnistereo_ros.messages.decoding import points_of, stamp_of
from dfi_omnistereo_ros.messages.transforms import TransformTree


def drift(simulated, output, topic="/omnistereo/points"):
    """The distance travelled, and how far from the truth the odometry ends."""
    tree, truth = TransformTree(), {}
    for record in Recording(simulated).read(["/tf", "/tf_static"]):
        tree.add(message := record.message())
        if record.topic == "/tf":
            truth[stamp_of(message.transforms[0])] = tree.between("odom", "bottom_camera")
    odometry = KissICP(
        KISSConfig(**read_yaml(Path(__file__).parents[1] / "config/kiss_icp.yaml")["/**"]["ros__parameters"])
    )
    poses = []
    for record in Recording(output).read([topic]):
        odometry.register_frame(points_of(message := record.message()).astype(float), np.array([]))
        poses.append(truth[stamp_of(message)])
    travelled = np.linalg.norm(np.diff(np.array(poses)[:, :3, 3], axis=0), axis=1).sum()
    return travelled, np.linalg.norm((np.linalg.inv(poses[0]) @ poses[-1] - odometry.last_pose)[:3, 3])


if __name__ == "__main__":
    travelled, miss = drift(*sys.argv[1:])
    print(f"{miss:.3f} m off after {travelled:.1f} m: {miss / travelled:.2%}")
