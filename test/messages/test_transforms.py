import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.bags.recordings import make_message
from dfi_omnistereo_ros.geometry.alignment import Alignment
from dfi_omnistereo_ros.messages.conversion import Messages
from dfi_omnistereo_ros.messages.transforms import TransformTree, pose_matrix, tf_message


@pytest.mark.parametrize("seed", range(5))
def test_transforms_chain(seed):
    rng, tree = np.random.default_rng(seed), TransformTree()
    a, b, c = (pose_matrix(rng.normal(size=3), Rotation.from_rotvec(rng.normal(size=3))) for _ in range(3))
    tree.add(tf_message(Messages(make_message, 0, "base"), {"mast": a, "lidar": c}))
    tree.add(tf_message(Messages(make_message, 0, "/mast"), {"camera": b}))
    np.testing.assert_allclose(tree.between("camera", "lidar"), np.linalg.inv(a @ b) @ c, atol=1e-12)
    with pytest.raises(InputError, match="'camera'"):
        tree.between("camera", "elsewhere")


def test_tf_transformations_agrees_with_our_rotations():
    theirs = pytest.importorskip("tf_transformations")
    for rpy in np.random.default_rng(0).uniform(-80, 80, (20, 3)):
        rotation = Alignment(tuple(rpy)).rotation
        np.testing.assert_allclose(rotation.as_matrix(), theirs.euler_matrix(*np.radians(rpy))[:3, :3], atol=1e-12)
        q = (
            tf_message(Messages(make_message, 0, "a"), {"b": pose_matrix((0, 0, 0), rotation)})
            .transforms[0]
            .transform.rotation
        )
        np.testing.assert_allclose(theirs.euler_from_quaternion((q.x, q.y, q.z, q.w)), np.radians(rpy), atol=1e-9)
