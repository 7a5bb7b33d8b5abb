from importlib.util import find_spec

import pytest

_WITHOUT_RCLPY = ("test_silence.py", "test_worker.py", "test_transport.py")


def pytest_ignore_collect(collection_path):
    """rclpy has wheels only for x86-64 and Python 3.14 or older. CI requires it."""
    if not find_spec("rclpy") and collection_path.name.startswith("test_"):
        return collection_path.name not in _WITHOUT_RCLPY or None
    return None


@pytest.fixture(scope="module")
def node():
    from live_node import start

    with start(namespace="rig") as process:
        yield process
        assert process.process.poll() is None and "Traceback" not in process.log


@pytest.fixture
def client(node):
    from dfi_omnistereo_ros.tools.harness import Client

    with Client(("points", "depth"), "rig") as client:
        yield client


@pytest.fixture
def pair(targets):
    from dfi_omnistereo_ros.tools.harness import image_message

    return image_message(targets[0], "top_camera"), image_message(targets[1])
