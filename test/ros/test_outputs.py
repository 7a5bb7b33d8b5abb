"""What the node publishes."""

from itertools import count

import numpy as np
from live_node import MS, cloud_of, start
from scenery import BASELINE, assert_targets_found, targets_pair

from dfi_omnistereo_ros.bags.recordings import Recording
from dfi_omnistereo_ros.calibration.aligner import LASTING_PAIRS
from dfi_omnistereo_ros.images import write_image
from dfi_omnistereo_ros.messages.conversion import OUTPUTS
from dfi_omnistereo_ros.messages.decoding import depth_of, rgb_of, stamp_of
from dfi_omnistereo_ros.ros.transport import make_message, message_class
from dfi_omnistereo_ros.tools.harness import Client, image_message


def test_targets_ahead_left_and_above_land_on_their_axes(node, pair):
    with Client(OUTPUTS, "rig") as client:
        client.ask(*pair, stamp=123_456_789_012)
        assert_targets_found(cloud_of(client))
        assert {stamp_of(client.latest[name]) for name in OUTPUTS} == {123_456_789_012}
        frames = {name: client.latest[name].header.frame_id for name in OUTPUTS}
        assert frames == dict.fromkeys(OUTPUTS, "bottom_camera") | {"odom": "odom"}
        assert [client.latest[name].encoding for name in ("depth", "disparity", "confidence", "preview")] == [
            "32FC1"
        ] * 3 + ["rgb8"]
        report = client.report()
    assert report["level"] == 0 and report["elevation_deg"] == "-60 60" and float(report["latency_ms"]) > 0
    assert "model lite" in node.log


def test_a_knocked_camera_is_corrected_at_once_and_reported_when_it_lasts(node, client, pair):
    stamps = count(10_000 * MS, 100 * MS)
    for _ in range(3):
        client.ask(*pair, stamp=next(stamps))
    before = int(client.report()["realignments"])
    knocked = [image_message(image) for image in targets_pair(rpy_deg=(2, -1, 5), seed=1)[:2]]
    for _ in range(LASTING_PAIRS + 1):
        client.ask(*knocked, stamp=next(stamps))
        assert_targets_found(cloud_of(client))
    report = client.report()
    assert int(report["realignments"]) == before + 1 and "has moved" in node.log
    np.testing.assert_allclose(np.array(report["alignment_rpy_deg"].split(), float), (2, -1, 5), atol=0.05)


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
            client.send(image_message(top), image_message(bottom), stamp_of(record.message()), skew=4 * MS)
            assert client.spin(30, lambda: "points" in client.latest)
            assert client.latest["points"].data.tobytes() == record.message().data.tobytes()
