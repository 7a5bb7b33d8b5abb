from dataclasses import replace

import cv2
import numpy as np
import pytest
from encodings_of import RAW, encoded

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.bags.recordings import make_message
from dfi_omnistereo_ros.messages.decoding import rgb_of

IMAGE = cv2.resize(np.random.default_rng(0).integers(30, 220, (3, 5, 3), dtype=np.uint8), (160, 80))


@pytest.mark.parametrize("encoding", [*RAW, "jpeg", "png"])
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (7, True)])
def test_encodings_agree(encoding, padding, big_endian):
    expected = cv2.cvtColor(IMAGE, cv2.COLOR_RGB2GRAY)[..., None] if "mono" in encoding else IMAGE
    decoded = rgb_of(encoded(make_message, IMAGE, encoding, padding, big_endian))
    assert decoded.shape == IMAGE.shape
    assert np.abs(decoded.astype(int) - expected).mean() < (0.01 if encoding.endswith("a8") else 1.6)


@pytest.mark.parametrize(
    ("encoding", "change", "cause"),
    [
        ("rgb8", {"data": np.zeros(100, np.uint8)}, "short buffer"),
        ("rgb8", {"step": 5}, "step"),
        ("rgb8", {"encoding": "32FC1"}, "unsupported encoding '32FC1'"),
        ("rgb8", {"width": 0}, "too small"),
        ("rgb8", {"width": 10**6, "height": 10**6}, "size limit"),
        ("jpeg", {"format": "h264"}, "H.264"),
        ("jpeg", {"data": np.zeros(0, np.uint8)}, "not a readable image"),
    ],
)
def test_bad_messages_are_named(encoding, change, cause):
    with pytest.raises(InputError, match=cause):
        rgb_of(replace(encoded(make_message, IMAGE, encoding), **change))


def test_nv12_whose_height_counts_both_planes():
    message = encoded(make_message, IMAGE, "nv12")
    np.testing.assert_array_equal(rgb_of(replace(message, height=120)), rgb_of(message))


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("encoding", ["mono16", "rgb16", "bayer_grbg16"])
def test_fewer_bits_in_a_16_bit_encoding(encoding, bits):
    message = encoded(make_message, IMAGE, encoding)
    narrow = replace(message, data=(message.data.view("<u2") >> (16 - bits)).view(np.uint8))
    assert np.abs(rgb_of(narrow).astype(int) - rgb_of(message)).max() <= 1
