"""Image files, however cameras and editors save them."""

import io
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from .errors import InputError
from .files import PathLike
from .geometry.rig import MAX_PIXELS

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
_MAX_FILE_BYTES = 8 * MAX_PIXELS
_JPEG_FORMATS = ("JPEG", "MPO")  # Pillow's names; an MPO is a JPEG with further pictures after it
_ANY_DEPTH_UNTURNED = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION  # OpenCV 4 turns no WebP
_SENSOR_BITS = (10, 12, 14, 16)
_MOST_HALVINGS = 3  # that a JPEG decoder offers
# EXIF orientation → the quarter turns anticlockwise, and whether a mirror follows, that show the picture as meant.
_ORIENTATIONS = {
    2: (0, True),
    3: (2, False),
    4: (2, True),
    5: (3, True),
    6: (3, False),
    7: (1, True),
    8: (1, False),
}


def _read(path: PathLike) -> np.ndarray:
    try:
        if Path(path).stat().st_size > _MAX_FILE_BYTES:
            raise InputError(f"{path} is past the size limit of {_MAX_FILE_BYTES >> 20} MB")
        return np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _header(data: np.ndarray, source: object) -> Image.Image:
    """Pillow reads the header and checksums, so that a huge image is refused before any memory is spent."""
    too_large = f"{source} is past the size limit of {MAX_PIXELS / 1e6:.0f} megapixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            header = Image.open(io.BytesIO(data.data))
            if header.width * header.height > MAX_PIXELS:
                raise InputError(too_large)
            header.verify()
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, SyntaxError) as error:
        raise InputError(f"{source} is not a readable image") from error
    return header


def _oriented(image: np.ndarray, header: Image.Image) -> np.ndarray:
    """As a viewer shows it. OpenCV turns a TIFF itself."""
    exif = Image.Exif()
    with suppress(SyntaxError, struct.error), warnings.catch_warnings(action="ignore"):  # viewers ignore bad EXIF too
        exif.load(header.info.get("exif", b""))
    turns, mirrored = _ORIENTATIONS.get(exif.get(ExifTags.Base.Orientation, 1), (0, False))
    image = np.rot90(image, turns)
    return np.ascontiguousarray(image[:, ::-1] if mirrored else image)


def _decode(data: np.ndarray, source: object, flags: int) -> np.ndarray:
    if (image := cv2.imdecode(data, flags)) is None:
        raise InputError(f"{source} is not a readable image: it is damaged or cut short")
    return image


def _decode_jpeg(data: np.ndarray, source: object, halvings: int) -> np.ndarray:
    """With FFmpeg, which reports lost data. OpenCV and Pillow fill the gap with grey, or shift the rest sideways."""
    import av

    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode", "lowres": str(halvings)}
    decoder.thread_count = 1
    try:
        return decoder.decode(av.Packet(data))[0].to_ndarray(format="rgb24", threads=1)
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"{source} is a damaged JPEG: it is cut short, or data is missing from it") from error


def _halvings(header: Image.Image, least_width: int) -> int:
    """As many as leave whole pixels, and `least_width` of them in a row."""
    return max(
        count
        for count in range(_MOST_HALVINGS + 1)
        if not count or (header.width >> count >= least_width and not (header.width | header.height) % 2**count)
    )


def verify(path: PathLike) -> None:
    _header(_read(path), path)


def to_8_bits(image: np.ndarray) -> np.ndarray:
    """Sensors put 10, 12 or 14 bits into 16 without saying so: the fewest that hold the image are taken as white."""
    if image.dtype != np.uint16:
        return image
    needed = int(image.max()).bit_length()
    bits = next(bits for bits in _SENSOR_BITS if bits >= needed)
    return cv2.convertScaleAbs(image, alpha=255 / (2**bits - 1))


def read_image(path: PathLike) -> np.ndarray:
    """H × W × 3 uint8 RGB."""
    return decode_image(_read(path), path)


def read_raw(path: PathLike) -> np.ndarray:
    """With the file's own channels, in OpenCV's order, and its own bit depth."""
    data = _read(path)
    header = _header(data, path)
    return _oriented(_decode(data, path, cv2.IMREAD_UNCHANGED), header)


def decode_image(data: np.ndarray, source: object, least_width: int | None = None) -> np.ndarray:
    """H × W × 3 uint8 RGB. With `least_width`, a JPEG that is twice as wide or more is decoded smaller, and faster."""
    header = _header(data, source)
    if header.format not in _JPEG_FORMATS:
        image = to_8_bits(_decode(data, source, _ANY_DEPTH_UNTURNED))
        if image.dtype != np.uint8:
            raise InputError(f"{source} holds {image.dtype} values: save it with 8 or 16 bits")
        return _oriented(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), header)
    return _oriented(_decode_jpeg(data, source, _halvings(header, least_width or header.width)), header)


def write_image(path: Path, rgb: np.ndarray) -> None:
    path.write_bytes(cv2.imencode(path.suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())
