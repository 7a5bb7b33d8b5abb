import logging
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import zstandard
from recordings_of import CAMERAS, record_of, video_packets, write_bag, write_ros1_bag

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.bags.recordings import Recording
from dfi_omnistereo_ros.bags.writing import new_bag
from dfi_omnistereo_ros.messages.conversion import IMAGE
from dfi_omnistereo_ros.messages.decoding import rgb_of, stamp_of

STORAGES = [("MCAP", "NONE"), ("MCAP", "STORAGE"), ("SQLITE3", "NONE"), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE")]
ODD_NAMES = ["run #2", "why?", "50%20off", "é ü:[a]"]


@pytest.fixture(scope="module")
def records(walk_bag):
    return list(Recording(walk_bag).read(CAMERAS))


def read(path):
    return list(Recording(path).read(CAMERAS))


@pytest.mark.parametrize(("storage", "compression"), STORAGES)
def test_a_folder_and_its_lone_file_give_the_same_records(records, tmp_path, caplog, storage, compression):
    bag = write_bag(tmp_path / "in", records, storage, compression)
    (file,) = bag.glob("in.*")
    assert read(bag) == read(bag / "metadata.yaml") == records
    assert read(shutil.move(file, tmp_path)) == records
    assert not caplog.records


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_can_be_written_and_read(records, tmp_path, caplog, name):
    with new_bag(tmp_path / name) as bag:
        for record in records:
            bag.copy(record)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    database = write_bag(tmp_path / "plain", records, "SQLITE3").rename(tmp_path / f"{name} 2")
    assert read(tmp_path / name) == read(database) == records
    assert not caplog.records


def test_a_ros_1_bag_gives_the_same_records(records, tmp_path):
    assert read(write_ros1_bag(tmp_path / "in.bag", records)) == records


def test_a_ros_1_bag_without_its_index_names_the_cure(records, tmp_path):
    bag = write_ros1_bag(tmp_path / "in.bag", records)
    bag.write_bytes(bag.read_bytes()[:100_000])
    with pytest.raises(InputError, match="rosbag reindex"):
        Recording(bag)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_split_bag_cut_short_gives_what_it_holds_and_says_so(records, tmp_path, caplog, storage):
    (bag := tmp_path / "in").mkdir()
    (first,) = write_bag(tmp_path / "a", records[:3], storage).glob("a.*")
    (last,) = write_bag(tmp_path / "b", records[3:], storage).glob("b.*")
    (bag / f"walk_9{first.suffix}.zstd").write_bytes(zstandard.compress(first.read_bytes()))
    (bag / f"walk_10{last.suffix}").write_bytes(last.read_bytes()[: last.stat().st_size * 7 // 8])
    salvaged = read(bag)
    assert 6 <= len(salvaged) < len(records)
    assert salvaged == records[: len(salvaged)]
    assert "cut short" in caplog.text


def test_messages_that_are_still_in_the_journal_are_read(records, tmp_path):
    (file,) = write_bag(tmp_path / "in", records[:-1], "SQLITE3").glob("in.*")
    with closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute(
            "INSERT INTO messages (topic_id, timestamp, data) SELECT id, ?, ? FROM topics WHERE name = ?",
            (records[-1].time, records[-1].data, records[-1].topic),
        )
        recorder.commit()
        assert read(file) == records


def test_h264_topics_come_as_images(records, tmp_path, caplog):
    caplog.set_level(logging.WARNING)
    originals = [record.message() for record in records if record.topic == CAMERAS[0]]
    packets = video_packets(list(map(rgb_of, originals)), list(map(stamp_of, originals)))
    bag = write_bag(tmp_path / "in", [record_of(CAMERAS[0], stamp_of(packet), packet) for packet in packets])
    for record, original in zip(read(bag), originals, strict=True):
        assert stamp_of(record.message()) == stamp_of(original)
        assert np.abs(rgb_of(record.message()).astype(int) - rgb_of(original)).mean() < 4


def test_topics_are_chosen_by_name(records, tmp_path):
    renamed = [record._replace(topic=record.topic.replace("bottom", "cam1")) for record in records]
    recording = Recording(write_bag(tmp_path / "in", renamed))
    assert recording.choose(None, [IMAGE], "--top", ["top"]) == "/top/image_raw"
    assert recording.choose("cam1/image_raw", [IMAGE], "--bottom") == "/cam1/image_raw"
    with pytest.raises(InputError, match="give --bottom one of /cam1/image_raw, /top/image_raw"):
        recording.choose(None, [IMAGE], "--bottom", ["bottom"])
