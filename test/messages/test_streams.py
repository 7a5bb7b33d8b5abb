from dataclasses import replace

import cv2
import numpy as np
import pytest
from encodings_of import encoded
from recordings_of import video_packets

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.bags.recordings import make_message
from dfi_omnistereo_ros.messages.decoding import rgb_of, stamp_of
from dfi_omnistereo_ros.messages.streams import StreamDecoder

TEXTURE = cv2.resize(np.random.default_rng(0).integers(30, 220, (8, 16, 3), dtype=np.uint8), (320, 160))
IMAGES = [np.roll(TEXTURE, 7 * index, axis=1) for index in range(12)]
CODECS = [("libx264", "h264"), ("libx265", "hevc")]


def decode(packets):
    """The stamps of the images that come out, each of which must be right."""
    decoder = StreamDecoder()
    images = [image for packet in packets for image in decoder(packet)] + decoder.flush()
    for image in images:
        assert np.abs(rgb_of(image).astype(int) - IMAGES[stamp_of(image)]).mean() < 4
    return list(map(stamp_of, images))


@pytest.mark.parametrize(("codec", "name"), [*CODECS, ("libx264", ""), ("libx265", "H.265")])
def test_every_packet_gives_its_image(codec, name):
    assert decode(video_packets(IMAGES, range(12), codec, name=name)) == list(range(12))


@pytest.mark.parametrize(("codec", "name"), CODECS)
def test_a_late_start_waits_for_a_key_frame(codec, name):
    assert decode(video_packets(IMAGES, range(12), codec, name=name)[2:]) == list(range(4, 12))


@pytest.mark.parametrize(("codec", "name"), CODECS)
@pytest.mark.parametrize("lost", [4, 5])
def test_a_lost_packet_gives_no_wrong_image(codec, name, lost):
    packets = video_packets(IMAGES, range(12), codec, name=name)
    del packets[lost]
    assert decode(packets) == [*range(lost), *range(8, 12)]


def test_high_profile_with_reordered_frames_and_numbers_that_wrap():
    options = {"crf": "16", "x264-params": "cqm=jvt:bframes=2:b-adapt=0:scenecut=0"}
    packets = video_packets(IMAGES * 5, [*range(12)] * 5, key_every=60, options=options)
    assert decode(packets) == [*range(12)] * 5
    del packets[1]
    assert decode(packets) == []


def test_a_damaged_packet_gives_no_wrong_image():
    packets = video_packets(IMAGES, range(12))
    packets[5] = replace(packets[5], data=packets[5].data[: len(packets[5].data) // 3])
    assert decode(packets) == [*range(5), *range(8, 12)]


def test_a_stream_without_key_frames_is_named():
    with pytest.raises(InputError, match="no key frames"):
        decode(video_packets(IMAGES[:2], range(2))[1:] * 300)


@pytest.mark.parametrize("encoding", ["rgb8", "jpeg"])
def test_other_messages_pass_through(encoding):
    decoder = StreamDecoder()
    message = encoded(make_message, TEXTURE, encoding)
    assert decoder(message)[0] is message
    assert not decoder.active
