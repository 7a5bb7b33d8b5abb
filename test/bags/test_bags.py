import json
import shutil
from pathlib import Path

import cv2
import pytest
import zstandard
from encodings_of import encoded
from odometry import drift
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer

from dfi_omnistereo_ros import Rig
from dfi_omnistereo_ros.bags.recordings import TYPES, BagWriter, Recording, make_message
from dfi_omnistereo_ros.geometry.alignment import Alignment
from dfi_omnistereo_ros.messages.decoding import rgb_of

CAMERAS = ["/top/image_raw", "/bottom/image_raw"]


def rewrite(path, records, storage=StoragePlugin.MCAP, compression=CompressionMode.NONE):
    writer = Writer(path, version=9, storage_plugin=storage)
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        bag = BagWriter(writer)
        for record in sorted(records, key=lambda record: record.time):
            bag.copy(record)
    return path


@pytest.fixture
def clouds(cli, tmp_path):
    def run(bag, *options):
        code, text = cli("bag", bag, "--baseline", 0.2, "--outputs", "points", "--out", tmp_path / "out", *options)
        assert code == 0, text
        data = [record.data for record in Recording(tmp_path / "out").read(["/omnistereo/points"])]
        shutil.rmtree(tmp_path / "out")
        return data

    return run


def test_all_outputs_tf_a_video_and_a_3d_view(cli, walk_bag, tmp_path):
    extras = ("--video", tmp_path / "a.mp4", "--rerun", tmp_path / "a.rrd")
    code, text = cli(
        "bag",
        walk_bag,
        "--top",
        CAMERAS[0],
        "--bottom",
        CAMERAS[1],
        "--baseline",
        0.2,
        "--out",
        tmp_path / "out",
        *extras,
    )
    assert code == 0 and "6 pairs gave depth" in text
    with Reader(tmp_path / "out") as reader:
        counts = {topic: info.msgcount for topic, info in reader.topics.items()}
        assert (
            reader.topics["/tf_static"].connections[0].ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"
        )
    names = ("points", "scan", "depth", "disparity", "confidence", "preview")
    assert counts == {"/tf": 6, "/tf_static": 1, **{f"/omnistereo/{name}": 6 for name in names}}
    assert (
        cv2.VideoCapture(str(tmp_path / "a.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) >= 6
        and (tmp_path / "a.rrd").stat().st_size > 1e6
    )


@pytest.mark.parametrize(
    ("storage", "compression"), [("MCAP", "NONE"), ("MCAP", "STORAGE"), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE")]
)
def test_every_kind_of_storage_gives_the_same_bytes(clouds, walk_bag, tmp_path, storage, compression):
    bag, expected = (
        rewrite(
            tmp_path / "in", Recording(walk_bag).read(CAMERAS), StoragePlugin[storage], CompressionMode[compression]
        ),
        clouds(walk_bag),
    )
    assert clouds(bag) == expected
    (bag / "metadata.yaml").unlink()
    assert clouds(bag) == expected


def test_compressed_images(clouds, walk_bag, tmp_path):
    def as_png(record):
        message = encoded(make_message, rgb_of(record.message()), "png")
        message.header = record.message().header
        return record._replace(
            topic=f"{record.topic}/compressed",
            typename=message.__msgtype__,
            data=TYPES.serialize_cdr(message, message.__msgtype__),
        )

    assert clouds(
        rewrite(tmp_path / "in", map(as_png, Recording(walk_bag).read(CAMERAS))), "--top", "top/image_raw"
    ) == clouds(walk_bag)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_split_bag_cut_short_gives_what_it_holds_and_says_so(clouds, walk_bag, tmp_path, storage, caplog):
    records = list(Recording(walk_bag).read(CAMERAS))
    (tmp_path / "in").mkdir()
    for number, part in ((9, records[:3]), (10, records[3:])):
        (file,) = rewrite(tmp_path / str(number), part, StoragePlugin[storage]).glob("*.*[p3]")
        data, name = file.read_bytes(), tmp_path / f"in/walk_{number}{file.suffix}"
        Path(f"{name}.zstd").write_bytes(zstandard.compress(data)) if number == 9 else name.write_bytes(
            data[: len(data) * 7 // 8]
        )
    salvaged = clouds(tmp_path / "in")
    assert 3 <= len(salvaged) < 6 and salvaged == clouds(walk_bag)[: len(salvaged)] and "cut short" in caplog.text


def test_a_damaged_message_costs_one_pair(clouds, walk_bag, tmp_path):
    records = list(Recording(walk_bag).read(CAMERAS))
    records[4] = records[4]._replace(data=records[4].data[:500])
    assert len(clouds(rewrite(tmp_path / "in", records))) == 5


def test_refusals_name_the_cause_and_write_nothing(cli, walk_bag, tmp_path):
    renamed = (r._replace(topic=f"/cam{CAMERAS.index(r.topic)}") for r in Recording(walk_bag).read(CAMERAS))
    doubtful, out = rewrite(tmp_path / "doubtful", renamed), tmp_path / "out"
    for arguments, cause in [
        ((walk_bag, "--out", walk_bag), "never overwritten"),
        ((doubtful, "--out", out), "/cam0, /cam1"),
        ((walk_bag, "--out", out, "--top", "/nothing"), "no such topic"),
        ((walk_bag, "--out", out, "--max-skew", 0.001), "skew of +4 ms"),
        ((walk_bag, "--out", out, "--top", CAMERAS[1], "--bottom", CAMERAS[0]), "swapped"),
        ((tmp_path, "--out", out), "not a readable ROS 2 bag"),
        ((tmp_path / "absent", "--out", out), "does not exist"),
    ]:
        code, text = cli("bag", *arguments, "--baseline", 0.2)
        assert code == 1 and cause in text.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["doubtful"]


def test_calibrating_from_a_bag(cli, walk_bag, tmp_path):
    assert cli("calibrate", walk_bag, "--baseline", 0.2, "--out", tmp_path / "rig.yaml")[0] == 0
    assert Alignment.of(Rig.load(tmp_path / "rig.yaml")).degrees_from(Alignment((1.5, -2, 4))) < 0.1


@pytest.mark.parametrize("truth", [(), ("--truth", "/lidar/points")])
def test_evaluating_against_depth_or_lidar(cli, walk_bag, tmp_path, truth):
    bag = shutil.copytree(walk_bag, tmp_path / "<script>")
    code, text = cli("evaluate", bag, "--baseline", 0.2, "--out", tmp_path / "out", *truth)
    results, page = json.loads((tmp_path / "out/metrics.json").read_text()), (tmp_path / "out/report.html").read_text()
    assert code == 0 and "overall" in text and results["scores"]["overall"]["frames"] == 6
    assert (
        results["scores"]["overall"]["depth_mare"] < 0.08
        and results["coverage"] > 0.7
        and len(results["by_range"]) >= 4
    )
    assert page.count('src="data:image/') == page.count("src=") == 5 and "<script>" not in page


def test_kiss_icp_follows_a_short_walk(cli, tmp_path):
    rig = ("--misalignment", 1.5, -2, 4, "--noise", 3, "--skew", 0.003)
    assert cli("simulate", "--out", tmp_path / "walk", "--frames", 45, "--jpeg", *rig)[0] == 0
    assert cli("bag", tmp_path / "walk", "--baseline", 0.2, "--outputs", "points", "--out", tmp_path / "out")[0] == 0
    travelled, miss = drift(tmp_path / "walk", tmp_path / "out")
    assert travelled > 6 and miss < 0.3  # about 0.2 m is lost while the odometry gets going, however long the walk
