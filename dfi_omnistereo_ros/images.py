"""Image files, however cameras and editors save them."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from .errors import InputError
from .files import PathLike
from .geometry.rig import MAX_PIXELS

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
_MAX_FILE_BYTES = 8 * MAX_PIXELS


def _read(path: PathLike) -> np.ndarray:
    try:
        if Path(path).stat().st_size > _MAX_FILE_BYTES:
            raise InputError(f"{path} is past the size limit of {_MAX_FILE_BYTES >> 20} MB")
        return np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _verify(data: np.ndarray, source: object) -> None:
    """Pillow reads the header and checksums, so that a huge image is refused before any memory is spent."""
    too_large = f"{source} is past the size limit of {MAX_PIXELS / 1e6:.0f} megapixels"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            header = Image.open(io.BytesIO(data.data))
        if header.width * header.height > MAX_PIXELS:
            raise InputError(too_large)
        header.verify()
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, SyntaxError) as error:
        raise InputError(f"{source} is not a readable image") from error


def _decode(data: np.ndarray, source: object, flags: int) -> np.ndarray:
    _verify(data, source)
    if (image := cv2.imdecode(data, flags)) is None:
        raise InputError(f"{source} is not a readable image: it is damaged or cut short")
    return image


def verify(path: PathLike) -> None:
    _verify(_read(path), path)


def to_8_bits(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=1 / 257) if image.dtype == np.uint16 else image


def read_image(path: PathLike) -> np.ndarray:
    """H × W × 3 uint8 RGB."""
    return decode_image(_read(path), path)


def read_raw(path: PathLike) -> np.ndarray:
    """With the file's own channels and bit depth."""
    return _decode(_read(path), path, cv2.IMREAD_UNCHANGED)


def decode_image(data: np.ndarray, source: object) -> np.ndarray:
    return cv2.cvtColor(_decode(data, source, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def write_image(path: Path, rgb: np.ndarray) -> None:
    path.write_bytes(cv2.imencode(path.suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())
