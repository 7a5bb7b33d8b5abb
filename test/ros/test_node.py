"""The real node, in another process, over DDS."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy", reason="rclpy cannot be installed on this platform")

from encodings_of import RAW, encoded
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from scenery import BASELINE, assert_targets_found, dual_fisheye, targets_pair
from soak import soak

from dfi_omnistereo_ros.bags.recordings import Recording
from dfi_omnistereo_ros.depth.cloud import POINT
from dfi_omnistereo_ros.images import write_image
from dfi_omnistereo_ros.messages.conversion import COMPRESSED, OUTPUTS
from dfi_omnistereo_ros.messages.decoding import depth_of, rgb_of, stamp_of
from dfi_omnistereo_ros.ros.intake import LARGE_BYTES, Intake
from dfi_omnistereo_ros.ros.transport import make_message, message_class
from dfi_omnistereo_ros.tools.harness import Client, NodeProcess, image_message, node_command

MS = 10**6
ROOT = Path(__file__).parents[2]


def start(*ros_arguments, namespace, **parameters):
    return NodeProcess(
        node_command(
            "-r", f"__ns:=/{namespace}", *ros_arguments, **{"baseline": BASELINE, "model": "lite", **parameters}
        )
    )


@pytest.fixture(scope="module")
def node():
    with start(namespace="rig") as process:
        yield process
        assert process.process.poll() is None and "Traceback" not in process.log


@pytest.fixture
def client(node):
    with Client(("points", "depth"), "rig") as client:
        yield client


@pytest.fixture
def pair(targets):
    return image_message(targets[0], "top_camera"), image_message(targets[1])


def cloud_of(client):
    return np.frombuffer(client.latest["points"].data, POINT)


def call(client, kind, service, request):
    caller = client.node.create_client(kind, f"omnistereo/{service}")
    assert caller.wait_for_service(20)
    for _ in range(5):  # an answer is lost if the node has not discovered the caller yet
        future = caller.call_async(request)
        if client.spin(4, future.done):
            return future.result()
    raise AssertionError(f"{service} did not answer")


def set_parameter(client, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return call(client, SetParameters, "set_parameters", request).results[0]


def complaint(client, pair, words, **timing):
    """Plays the pair until /diagnostics says `words`; no output may come of it."""
    first = time.time_ns()
    for _ in range(30):
        client.play([pair], 5, 0.5, **timing)
        if words in (report := client.report()).get("message", ""):
            assert report["level"] == 2 and not [stamp for stamp, _ in client.arrivals["points"] if stamp >= first]
            return report["message"]
    raise AssertionError(f"{words!r} was never reported: {report}")


@contextmanager
def memory_limit(node, spare_mb):
    process = psutil.Process(node.process.pid)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + spare_mb * 2**20, psutil.RLIM_INFINITY))
    yield
    assert node.process.poll() is None, node.log
    process.rlimit(psutil.RLIMIT_DATA, (psutil.RLIM_INFINITY,) * 2)


def test_targets_ahead_left_and_above_land_on_their_axes(node, pair):
    with Client(OUTPUTS, "rig") as client:
        client.ask(*pair, stamp=123_456_789_012)
        assert_targets_found(cloud_of(client))
        assert {(stamp_of(client.latest[name]), client.latest[name].header.frame_id) for name in OUTPUTS} == {
            (123_456_789_012, "bottom_camera")
        }
        assert [client.latest[name].encoding for name in ("depth", "disparity", "confidence", "preview")] == [
            "32FC1"
        ] * 3 + ["rgb8"]
        report = client.report()
    assert report["level"] == 0 and report["elevation_deg"] == "-60 60" and float(report["latency_ms"]) > 0
    assert "model lite" in node.log


def test_best_effort_cameras_and_listeners_need_no_setting_and_large_frames_arrive(node, targets):
    pair = [image_message(cv2.resize(image, (1920, 960))) for image in targets[:2]]
    with Client(("points",), "rig", reliable=False) as client:
        client.ask(*pair)
        client.spin(1)
        before = int(client.report()["pairs"])
        sent = client.play([pair], 10, 10)
        client.spin(1)
        assert int(client.report()["pairs"]) - before >= 0.99 * sent


def test_encodings_and_padding_agree(client, targets):
    depths = []
    for encoding in (*RAW, "jpeg", "png"):
        if encoding == "jpeg":
            client.restart_cameras("{}/image_raw/compressed", COMPRESSED)
        client.ask(*(encoded(make_message, image, encoding, padding=5) for image in targets[:2]))
        depths.append(depth_of(client.latest["depth"]))
    assert max(np.nanmedian(np.abs(depth / depths[0] - 1)) for depth in depths) < 0.015
    video = encoded(make_message, targets[0], "jpeg")
    video.format = "h264"
    complaint(client, (video, video), "H.264")


def test_faults_are_named_and_give_no_obstacles(node, client, pair):
    short, black = image_message(np.zeros((480, 960, 3), np.uint8)), image_message(np.zeros((480, 960, 3), np.uint8))
    short.data = short.data[:999]
    fisheye = [image_message(dual_fisheye((0, 0, z))) for z in (BASELINE, 0)]
    for bad, words in [
        ((short, pair[1]), "short buffer"),
        (pair[::-1], "swapped"),
        (fisheye, "dual fisheye"),
        ((black, pair[1]), "black"),
    ]:
        complaint(client, bad, words)
        assert words in node.log
    client.ask(*pair)


def test_a_knocked_camera_is_reported_and_corrected(node, client, pair):
    client.ask(*pair)
    before = int(client.report()["realignments"])
    client.ask(*map(image_message, targets_pair(rpy_deg=(2, -1, 5), seed=1)[:2]))
    assert_targets_found(cloud_of(client))
    report = client.report()
    assert int(report["realignments"]) == before + 1 and "has moved" in node.log
    np.testing.assert_allclose(np.array(report["alignment_rpy_deg"].split(), float), (2, -1, 5), atol=0.05)


def test_skew_is_tolerated_or_explained_and_a_delay_mends_it(node, client, pair):
    client.ask(*pair)
    stamp = client.send(*pair, skew=15 * MS)
    assert client.spin(20, lambda: stamp_of(client.latest["points"]) == stamp)
    message = complaint(client, pair, "stamps never match", skew=70 * MS)
    assert message.count("Hz") == 2 and "skew" in message and "stamps never match" in node.log
    try:
        assert (
            set_parameter(client, "top_delay", 0.27).successful
            and set_parameter(client, "bottom_delay", 0.2).successful
        )
        stamp = client.send(*pair, skew=70 * MS)
        assert client.spin(20, lambda: stamp_of(client.latest["points"]) == stamp - 200 * MS)
    finally:
        for name in ("top_delay", "bottom_delay"):
            set_parameter(client, name, 0.0)


def test_parameters_are_described_checked_and_live(client, pair):
    (described,) = call(
        client, DescribeParameters, "describe_parameters", DescribeParameters.Request(names=["min_confidence"])
    ).descriptors
    assert described.description and described.floating_point_range[0].to_value == 1
    for name, value in (
        ("min_confidence", 2.0),
        ("iterations", -1),
        ("max_range", "far"),
        ("min_range", 50),
        ("baseline", 0.3),
    ):
        assert not set_parameter(client, name, value).successful, name
    assert set_parameter(client, "max_range", 2).successful
    client.ask(*pair)
    assert np.nanmax(depth_of(client.latest["depth"])) <= 2
    assert set_parameter(client, "max_range", 20.0).successful


def test_the_last_large_frame_is_served_though_few_are_read(pair):
    large = [image_message(cv2.resize(rgb_of(message), (2400, 1200))) for message in pair]
    with start(namespace="large") as _, Client(("points",), "large") as client:
        client.ask(*large)
        before = int(client.report()["bottom_frames"])
        stamps = [client.send(*large, stamp=(1000 + index) * 33 * MS) for index in range(90) if not client.spin(1 / 30)]
        assert client.spin(60, lambda: stamp_of(client.latest["points"]) == stamps[-1])
        assert 0 < int(client.report()["bottom_frames"]) - before <= 90


def test_frames_left_unread_are_counted_by_their_stamps():
    intake = Intake(lambda: True)
    intake.frame_bytes = LARGE_BYTES
    assert [intake.unread_before(0, index * 33 * MS) for index in (0, 1, 3)] == [0, 0, 0]
    for index, unread in ((8, 4), (9, 0), (10**5, 0), (5, 0)):  # the last two are jumps of the clock
        assert not intake.can_execute(None)
        assert intake.unread_before(0, index * 33 * MS) == unread


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("large", [False, True])
def test_only_large_frames_stay_unread_and_only_while_the_model_is_busy(busy, large):
    intake = Intake(lambda: busy)
    intake.frame_bytes = LARGE_BYTES - 1 + large
    assert intake.can_execute(None) != (busy and large)


def test_after_a_long_pause_the_newest_large_pair_is_next_and_no_camera_is_blamed(pair):
    large = [image_message(cv2.resize(rgb_of(message), (2400, 1200))) for message in pair]
    with start(namespace="pause", device="cpu") as node, Client(("points",), "pause") as client:
        client.ask(*large)
        assert set_parameter(client, "iterations", 64).successful
        stamps = [client.send(*large) for _ in range(5) if not client.spin(0.05)]
        node.process.send_signal(signal.SIGSTOP)  # so that the frame outlasts the 3 s over which rates are taken
        client.spin(3.5)
        node.process.send_signal(signal.SIGCONT)
        assert client.spin(120, lambda: stamp_of(client.latest["points"]) == stamps[-1])
        assert [stamp for stamp, _ in client.arrivals["points"] if stamp in stamps[2:]] == stamps[-1:]
        assert "no frames arrive" not in node.log.partition("ready")[2]


def test_a_node_left_deaf_by_a_hold_up_hears_again_and_keeps_its_parameters(pair):
    with start(namespace="deaf") as node:
        with Client(("points",), "deaf") as client:
            client.ask(*pair)
            assert set_parameter(client, "max_range", 2.5).successful
        # As Fast DDS does by mistake: the node listens on ports that no sender can find.
        locks = [file.path for file in psutil.Process(node.process.pid).open_files()]
        ports = [Path(lock.removesuffix("_el")) for lock in locks if "_port" in lock and lock.endswith("_el")]
        if not ports:
            pytest.skip("this middleware has no shared-memory ports")
        node.process.send_signal(signal.SIGSTOP)
        for port in ports:
            port.unlink()
        time.sleep(1.2)
        node.process.send_signal(signal.SIGCONT)
        with Client(("depth",), "deaf") as client:
            client.ask(*pair)
            assert np.nanmax(depth_of(client.latest["depth"])) <= 2.5
        assert node.stop() == 0 and node.log.count("joining ROS anew") == 1 and "Traceback" not in node.log, node.log


def test_a_slow_model_serves_the_newest_pair_and_still_answers(pair):
    with (
        start(namespace="slow", iterations=64, precision="fp32", device="cpu") as node,
        Client(("points",), "slow") as client,
    ):
        client.ask(*pair)
        burst = [client.send(*pair, stamp=(1000 + index) * 33 * MS) for index in range(12) if not client.spin(1 / 30)]
        assert client.spin(60, lambda: stamp_of(client.latest["points"]) == burst[-1])
        served = [stamp for stamp, _ in client.arrivals["points"] if stamp in burst]
        assert len(served) <= 4 and int(client.report()["dropped_superseded"]) >= 6
        client.send(*pair)
        assert set_parameter(client, "min_range", 0.4).successful
        client.send(*pair)
        client.spin(0.1)
        assert node.stop() == 0 and "Traceback" not in node.log  # Ctrl-C in the middle of an inference


def test_a_second_rig_with_remapping_a_mask_simulated_time_and_a_looping_bag(node, pair, tmp_path):
    mask = np.full((480, 960, 3), 255, np.uint8)
    mask[:, :100] = 0
    write_image(tmp_path / "mask.png", mask)
    remaps = ("-r", "top/image_raw:=cameras/top", "-r", "bottom/image_raw:=cameras/bottom")
    with (
        start(
            *remaps,
            namespace="other",
            mask=tmp_path / "mask.png",
            use_sim_time=True,
            frame_id="rear",
            cloud_organized=True,
        ),
        Client(OUTPUTS, "other") as client,
    ):
        assert "nothing publishes images on /other/cameras/top" in client.report()["message"]
        client.restart_cameras("cameras/{}")
        clock = client.node.create_publisher(message_class("rosgraph_msgs/msg/Clock"), "/clock", 1)
        for lap in range(2):
            for second in range(1, 4):
                if lap:
                    clock.publish(make_message("rosgraph_msgs/msg/Clock", clock=pair[1].header.stamp))
                client.ask(*pair, stamp=second * 10**9)
        assert client.latest["points"].header.frame_id == "rear"
        assert (
            np.isnan(depth_of(client.latest["depth"])[:, :100]).all()
            and not rgb_of(client.latest["preview"])[:, :100].any()
        )
        assert (
            np.isnan(cloud_of(client).reshape(160, 480)["x"][:, :50]).all()
            and np.isnan(client.latest["scan"].ranges[-70:]).all()
        )


def test_running_out_of_memory_costs_frames_and_not_the_node(targets):
    huge = [image_message(cv2.resize(image, (1920, 960))) for image in targets[:2]]
    with start(namespace="memory", device="cpu", resolution=0.25) as node, Client(("points",), "memory") as client:
        client.ask(*huge)
        assert set_parameter(client, "resolution", 1.0).successful
        with memory_limit(node, spare_mb=80):
            complaint(client, huge, " failed: ")
        assert "inference failed" in node.log
        client.ask(*huge)


def test_no_memory_to_take_a_frame_costs_only_that_frame(pair):
    with start(namespace="taking", device="cpu", resolution=0.25) as node, Client(("points",), "taking") as client:
        client.ask(*pair)
        with memory_limit(node, spare_mb=130):  # taking a message needs four copies of it, here of 57 MB
            client.cameras[0].publish(image_message(np.zeros((3072, 6144, 3), np.uint8)))
            assert client.spin(30, lambda: "reading failed" in node.log), node.log
        client.ask(*pair)


def test_a_damaged_message_costs_only_itself(node, client, pair):
    client.ask(*pair)
    client.cameras[0].publish(serialize_message(pair[0])[:1000])
    assert client.spin(20, lambda: "top/image_raw is damaged" in node.log)
    client.ask(*pair)


def test_the_node_and_the_bag_command_give_the_same_bytes(cli, walk_bag, tmp_path):
    assert (
        cli(
            "bag", walk_bag, "--baseline", BASELINE, "--model", "lite", "--outputs", "points", "--out", tmp_path / "out"
        )[0]
        == 0
    )
    tops, bottoms = (
        [rgb_of(r.message()) for r in Recording(walk_bag).read([f"/{name}/image_raw"])] for name in ("top", "bottom")
    )
    with start(namespace="twin"), Client(("points",), "twin") as client:
        assert client.spin(
            30, lambda: all(camera.get_subscription_count() for camera in client.cameras) and client.report()
        )
        for top, bottom, record in zip(
            tops, bottoms, Recording(tmp_path / "out").read(["/omnistereo/points"]), strict=True
        ):
            client.latest.clear()
            client.send(image_message(top), image_message(bottom), stamp_of(record.message()))
            assert client.spin(30, lambda: "points" in client.latest)
            assert client.latest["points"].data.tobytes() == record.message().data.tobytes()


def test_a_short_soak():
    recoveries, memory = soak(0, 640, calm=2.5)
    assert all(np.isfinite(delay) for _, delay in recoveries), recoveries
    assert memory[-1] < 1.25 * memory[0]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({}, "baseline"), ({"baseline": 191}, "millimetres"), ({"baseline": 0.2, "resolution": 3.0}, "resolution")],
)
def test_bad_parameters_end_it_with_one_line(parameters, cause):
    result = subprocess.run(node_command(**parameters), capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and cause in result.stderr and len(result.stderr.splitlines()) == 1


def test_the_demo(cli, tmp_path):
    code, text = cli("demo", "--out", tmp_path, "--frames", 2, "--width", 960, "--seconds", 2)
    assert code == 0 and "ROS node" in text and float(text.split("median ")[1].split("%")[0]) < 3
    assert {path.name for path in tmp_path.iterdir()} == {"preview.png", "cloud.ply"}


@pytest.mark.skipif(not (shutil.which("ros2") and shutil.which("colcon")), reason="ros2 and colcon are not on the path")
@pytest.mark.parametrize("launch_file", ["omnistereo", "demo"])
def test_ros2_launch_after_colcon_build(pair, tmp_path, launch_file):
    shutil.copytree(
        ROOT, tmp_path / "src/package", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "install", "runs")
    )
    subprocess.run(["colcon", "build"], cwd=tmp_path, check=True, capture_output=True)
    arguments = "baseline:=0.2 top:=a/top bottom:=a/bottom" if launch_file == "omnistereo" else "rviz:=false"
    script = (
        f"source {tmp_path}/install/setup.bash; export PATH={os.path.dirname(sys.executable)}:$PATH; cd {tmp_path};"
        f"exec ros2 launch dfi_omnistereo_ros {launch_file}.launch.py namespace:=launched max_range:=15 {arguments}"
    )
    with NodeProcess(["bash", "-c", script]) as launch, Client(("points",), "launched") as client:
        if launch_file == "omnistereo":
            client.restart_cameras("a/{}", reliable=False)
            client.ask(*pair)
            assert_targets_found(cloud_of(client))
            (killed,) = psutil.Process(launch.process.pid).children()
            killed.kill()  # as the kernel does when memory runs out
            killed.wait(10)
            client.ask(*pair)
            assert_targets_found(cloud_of(client))
            refused = subprocess.run(["bash", "-c", f"{script} baseline:=191"], capture_output=True, timeout=60)
            assert refused.stdout.count(b"millimetres") == 1  # and is not started again
        else:
            assert client.spin(120, lambda: "points" in client.latest) and len(cloud_of(client)) > 200_000
        assert launch.stop() == 0 and "Traceback" not in launch.log, launch.log
        assert launch.log.count("has died") == (launch_file == "omnistereo"), launch.log
