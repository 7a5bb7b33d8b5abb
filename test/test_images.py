import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.images import decode_image, read_image, read_raw


def jpeg(image, mode="RGB", **options):
    Image.fromarray(image).convert(mode).save(stream := io.BytesIO(), "JPEG", quality=92, **options)
    return stream.getvalue()


def decoded(data, least_width=None):
    return decode_image(np.frombuffer(data, np.uint8), "the top image", least_width)


@pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True}, {"subsampling": 0}, {"mode": "L"}, {"mode": "CMYK"}, {"restart_marker_rows": 1}],
)
def test_a_jpeg_of_any_kind_is_read_and_refused_when_data_is_missing(targets, options):
    data = jpeg(targets[1], **options)
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
    assert np.abs(decoded(data).astype(int) - expected).mean() < 1.5
    middle = len(data) // 2
    for damaged in (data[:middle], data[:middle] + b"\xff\xd9", data[:middle] + data[middle + 1400 :]):
        with pytest.raises(InputError, match="the top image is a damaged JPEG"):
            decoded(damaged)


def test_what_webcams_add_or_leave_out_is_no_damage(targets):
    data = jpeg(targets[1])
    for usual in (data + bytes(999), data[:-2], data[:-2] + bytes(20) + data[-2:]):
        np.testing.assert_array_equal(decoded(usual), decoded(data))
    np.testing.assert_array_equal(decoded(jpeg(targets[1], exif=b"Exif\0\0broken")), decoded(data))


@pytest.mark.parametrize(("least_width", "width"), [(None, 960), (2000, 960), (481, 960), (480, 480), (10, 120)])
def test_a_large_jpeg_is_decoded_no_larger_than_needed(targets, least_width, width):
    image = decoded(jpeg(targets[1]), least_width)
    expected = np.asarray(Image.fromarray(targets[1]).reduce(960 // width))
    assert image.shape == expected.shape
    assert np.abs(image.astype(int) - expected).mean() < 4


def test_a_jpeg_is_not_halved_to_a_fraction_of_a_pixel(targets):
    assert decoded(jpeg(targets[1][:478]), 10).shape == (239, 480, 3)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_file_is_read_as_a_viewer_shows_it(tmp_path, suffix, orientation):
    blocks = np.kron(np.arange(0, 240, 40, dtype=np.uint8).reshape(2, 3), np.ones((16, 16), np.uint8))
    picture = Image.fromarray(blocks).convert("RGB")
    exif = picture.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    picture.save(path := tmp_path / f"picture.{suffix}", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(picture))
    np.testing.assert_allclose(read_image(path), expected, atol=12)
    np.testing.assert_allclose(read_raw(path), expected, atol=12)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_sensors_bits_in_a_16_bit_file_fill_the_8(tmp_path, bits):
    ramp = np.arange(256).reshape(16, 16)
    Image.fromarray((ramp * (2**bits - 1) / 255).round().astype(np.uint16)).save(tmp_path / "image.png")
    np.testing.assert_array_equal(read_image(tmp_path / "image.png"), np.dstack([ramp] * 3))
