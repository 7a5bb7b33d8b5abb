import tracemalloc

import cv2
import numpy as np
import pytest
from fisheyes import as_dual_fisheye
from recordings_of import write_video
from scenery import BASELINE

from dfi_omnistereo_ros import InputError, Rig
from dfi_omnistereo_ros.bags.video_files import VideoFile
from dfi_omnistereo_ros.bags.videos import VideoPair
from dfi_omnistereo_ros.messages.decoding import rgb_of, stamp_of

RIG = Rig(BASELINE)


@pytest.fixture(scope="module")
def small(targets):
    return [cv2.resize(image, (320, 160), interpolation=cv2.INTER_AREA) for image in targets[:2]]


def film(image, start, end, rate, moves_from=0.0):
    """A rig that swings to and fro, never twice alike."""
    for time in np.arange(start, end, 1 / rate):
        moving = max(time - moves_from, 0)
        shift = np.array([[1, 0, 9 * moving + 12 * np.sin(1.3 * moving) + 5 * np.sin(3.1 * moving)], [0, 1, 0]])
        yield cv2.warpAffine(image, shift, image.shape[1::-1], borderMode=cv2.BORDER_WRAP)


@pytest.mark.parametrize(
    ("top_start", "bottom_start", "top_rate", "bottom_rate", "codec"),
    [(0, 1.3, 10, 10, "libx264"), (5.52, 0, 30, 25, "libx264"), (0, 0.4, 10, 15, "libx265")],
)
def test_the_offset_is_found_and_frames_pair_up(small, tmp_path, top_start, bottom_start, top_rate, bottom_rate, codec):
    turned = np.roll(small[0], 100, axis=1)
    top = write_video(tmp_path / "a:#1.mp4", film(turned, top_start, 9, top_rate), rate=top_rate, codec=codec)
    bottom = write_video(tmp_path / "b.MOV", film(small[1], bottom_start, 8, bottom_rate), rate=bottom_rate)
    videos = VideoPair(top, bottom, RIG)
    assert videos.offset == pytest.approx(bottom_start - top_start, abs=0.02)
    stamps = np.reshape([stamp_of(record.message()) for record in videos.read(videos.topics)], (-1, 2)) / 1e9
    assert np.abs(stamps[:, 0] - stamps[:, 1]).max() < 0.51 / top_rate
    assert 0.099 < np.diff(stamps[:, 1]).min() <= np.diff(stamps[:, 1]).max() < 0.14
    assert np.ptp(stamps[:, 1]) == pytest.approx(8 - max(top_start, bottom_start), abs=0.3)


def test_a_long_wait_before_the_robot_moves(small, tmp_path):
    top = write_video(tmp_path / "a.mp4", film(small[0], 0, 14, 10, moves_from=11))
    bottom = write_video(tmp_path / "b.mp4", film(small[1], 2, 14, 10, moves_from=11))
    assert VideoPair(top, bottom, RIG).offset == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("form", [lambda image: image[::-1, ::-1], as_dual_fisheye], ids=["upside down", "fisheye"])
def test_the_offset_is_found_before_the_rig_is_calibrated(small, tmp_path, form):
    top = write_video(tmp_path / "a.mp4", map(form, film(small[0], 0, 3, 10)))
    bottom = write_video(tmp_path / "b.mp4", film(small[1], 0.7, 3, 10))
    assert VideoPair(top, bottom, RIG).offset == pytest.approx(0.7, abs=0.03)


def test_still_videos_start_together(small, tmp_path, caplog):
    paths = [write_video(tmp_path / f"{index}.mp4", [image] * 5) for index, image in enumerate(small)]
    assert VideoPair(*paths, RIG).offset == 0
    assert "nothing moves" in caplog.text


def test_refusals_name_the_cause(small, tmp_path):
    good = write_video(tmp_path / "good.mp4", film(small[0], 0, 3, 10))
    noise = write_video(tmp_path / "noise.mp4", np.random.default_rng(0).integers(0, 255, (30, 160, 320, 3), np.uint8))
    both = write_video(tmp_path / "both.mp4", [small[0]], [small[1]])
    (cut := tmp_path / "cut.mp4").write_bytes(good.read_bytes()[:5000])
    for other, cause in [
        (noise, "no motion in common"),
        (both, "holds both views"),
        (cut, "never closed"),
        (good, "a file of its own"),
        (tmp_path / "absent.mp4", "cannot read"),
    ]:
        with pytest.raises(InputError, match=cause):
            VideoPair(good, other, RIG)
    with pytest.raises(InputError, match="no moment in common"):
        VideoPair(good, noise, RIG, offset=60)


def test_one_stream_for_each_lens_gives_a_dual_fisheye_image(small, tmp_path):
    image = as_dual_fisheye(small[0])
    path = write_video(tmp_path / "a.mp4", *([half] for half in np.hsplit(image, 2))).rename(tmp_path / "a.insv")
    assert np.abs(VideoFile(path).first_image().astype(int) - image).mean() < 5


def test_one_file_for_each_lens_gives_a_dual_fisheye_image(small, tmp_path):
    image = as_dual_fisheye(small[0])
    files = [tmp_path / f"VID_20260110_100000_{lens}_001.insv" for lens in ("00", "10")]
    for file, half in zip(files, np.hsplit(image, 2), strict=True):
        write_video(tmp_path / "a.mp4", [half]).rename(file)
    for file in files:
        assert np.abs(VideoFile(file).first_image().astype(int) - image).mean() < 5
    with pytest.raises(InputError, match="one camera's video"):
        VideoPair(*files, RIG)
    files[1].unlink()
    with pytest.raises(InputError, match=files[1].name):
        VideoFile(files[0])


def test_memory_does_not_grow_with_the_length(small, tmp_path):
    def peak(seconds):
        paths = [write_video(tmp_path / f"{seconds}_{i}.mp4", film(small[i], 0, seconds, 10)) for i in range(2)]
        tracemalloc.start()
        videos = VideoPair(*paths, RIG)
        count = sum(rgb_of(record.message()).ndim == 3 for record in videos.read(videos.topics))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count == 20 * seconds
        return most

    assert peak(40) < 1.2 * peak(5)
