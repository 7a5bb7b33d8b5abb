import resource
import shutil
from contextlib import contextmanager

import av
import cv2
import numpy as np
import pytest
from encodings_of import encoded
from recordings_of import CAMERAS, record_of, write_bag, write_video
from rosbags.rosbag2 import Reader

from dfi_omnistereo_ros.bags.recordings import Recording, make_message
from dfi_omnistereo_ros.messages.decoding import depth_of, rgb_of
from dfi_omnistereo_ros.settings import OUTPUT_NAMES


@pytest.fixture(scope="module")
def records(walk_bag):
    return list(Recording(walk_bag).read(CAMERAS))


@pytest.fixture
def depths(cli, tmp_path):
    def run(*arguments):
        code, text = cli("bag", *arguments, "--baseline", 0.2, "--outputs", "depth", "--out", tmp_path / "out")
        assert code == 0, text
        images = [depth_of(record.message()) for record in Recording(tmp_path / "out").read(["/omnistereo/depth"])]
        shutil.rmtree(tmp_path / "out")
        return np.array(images)

    return run


def test_all_outputs_tf_a_video_and_a_3d_view(cli, walk_bag, tmp_path):
    targets = ("--out", tmp_path / "out", "--video", tmp_path / "a #1.mp4", "--rerun", tmp_path / "a #1.rrd")
    code, text = cli("bag", walk_bag, "--baseline", 0.2, "--outputs", "all", *targets)
    assert code == 0 and "6 pairs gave depth" in text
    with Reader(tmp_path / "out") as reader:
        counts = {topic: info.msgcount for topic, info in reader.topics.items()}
        (qos,) = reader.topics["/tf_static"].connections[0].ext.offered_qos_profiles
    assert qos.durability.name == "TRANSIENT_LOCAL"
    assert counts == {"/tf": 6, "/tf_static": 1, **{f"/omnistereo/{name}": 6 for name in OUTPUT_NAMES}}
    with av.open(tmp_path / "a #1.mp4") as video:
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx(np.arange(6) / 10)
        assert video.streams.video[0].average_rate == 10
    assert 3e5 < (tmp_path / "a #1.rrd").stat().st_size < 4e6


def test_odometry_alone_is_the_same_without_the_network(cli, walk_bag, tmp_path):
    def odometry(*outputs):
        out = tmp_path / outputs[-1]
        code, text = cli("bag", walk_bag, "--baseline", 0.2, "--out", out, "--outputs", *outputs)
        assert code == 0, text
        return [record.data for record in Recording(out).read(["/omnistereo/odom"])], text

    alone, text = odometry("odom")
    assert "6 pairs gave a pose" in text
    assert alone == odometry("odom", "scan")[0]


def test_compressed_images_give_the_same_depth(depths, records, walk_bag, tmp_path):
    def as_png(record):
        message = encoded(make_message, rgb_of(record.message()), "png")
        message.header = record.message().header
        return record_of(f"{record.topic}/compressed", record.time, message)

    bag = write_bag(tmp_path / "in", map(as_png, records))
    np.testing.assert_array_equal(depths(bag, "--top", "top/image_raw"), depths(walk_bag))


def test_two_videos_give_the_depth_of_the_bag(depths, records, walk_bag, tmp_path):
    tops, bottoms = ([rgb_of(r.message()) for r in records if r.topic == topic] for topic in CAMERAS)
    top = write_video(tmp_path / "top.mp4", [cv2.resize(image, (1280, 720)) for image in tops])
    bottom = write_video(tmp_path / "bottom.mp4", bottoms[2:])
    error = np.abs(depths(top, bottom, "--offset", 0.2) / depths(walk_bag)[2:] - 1)
    assert np.isfinite(error).mean() > 0.5
    assert np.nanmedian(error) < 0.04


def test_a_damaged_message_costs_one_pair(depths, records, tmp_path):
    damaged = [*records[:4], records[4]._replace(data=records[4].data[:500]), *records[5:]]
    assert len(depths(write_bag(tmp_path / "in", damaged))) == 5


def test_refusals_name_the_cause_and_write_nothing(cli, walk_bag, tmp_path):
    out = ("--out", tmp_path / "out")
    for arguments, cause in [
        ((walk_bag, "--out", walk_bag), "never overwritten"),
        ((walk_bag, *out, "--top", "/nothing"), "no such topic"),
        ((walk_bag, *out, "--top", CAMERAS[1], "--bottom", CAMERAS[0]), "swapped"),
        ((tmp_path, *out), "not a readable bag"),
        ((tmp_path / "absent", *out), "does not exist"),
        (("both.mp4", *out), "both views"),
        ((walk_bag, "b.mp4", *out), "one bag, or two videos"),
        ((walk_bag, "--video", tmp_path / "a.gif"), "must end in .mp4"),
        ((walk_bag, *out, "--rate", 2), "--rate has no effect on a bag"),
        (("a.mp4", "b.mp4", *out, "--top-delay", 1), "--top-delay has no effect on videos"),
        ((walk_bag, "--video", tmp_path / "a.mp4", "--outputs", "scan"), "--outputs has no effect"),
        ((walk_bag, *out, "--outputs", "scan", "--cloud-voxel", 0.1), "--cloud-voxel has no effect"),
        ((walk_bag, *out, "--outputs", "odom", "--resolution", 0.5), "--resolution has no effect on odom"),
    ]:
        code, text = cli("bag", *arguments, "--baseline", 0.2)
        assert code == 1 and cause in text.splitlines()[-1]
    assert not list(tmp_path.iterdir())


@contextmanager
def files_limited_to(size):
    """To a writer this is a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(("option", "name"), [("--out", "out"), ("--video", "a.mp4"), ("--rerun", "a.rrd")])
def test_a_full_disk_is_an_error_and_leaves_nothing(cli, walk_bag, tmp_path, option, name):
    with files_limited_to(20_000):
        code, text = cli("bag", walk_bag, "--baseline", 0.2, option, tmp_path / name)
    assert code == 1 and text.splitlines()[-1] == f"error: {tmp_path / name}: File too large"
    assert not list(tmp_path.iterdir())
