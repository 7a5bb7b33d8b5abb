"""The two cameras, and the file that describes them."""

import math
import reprlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, PositiveInt

from ..errors import InputError
from ..files import STRICT, PathLike, atomic, read_yaml, validated
from .lens import Lenses
from .sphere import FULL_SPHERE, Grid

FORMAT_VERSION = 2  # version 1 lacks a camera's size, and a lens's pitch, yaw, distortion and aspect
BASELINE_LIMITS = (0.01, 3.0)  # metres
MAX_PIXELS = 12_288 * 6_144
MIN_WIDTH = 128
ASPECT_TOLERANCE = 0.03

_COMMENTS = {
    "version": "Format of this file.",
    "baseline": "Metres between the two cameras' centres.",
    "elevation_deg": "Lowest and highest elevation in the images; null for a full sphere.",
    "rotation_deg": "Roll, pitch and yaw of the top camera in the bottom one's frame, both taken upright.\n"
    "# null: estimate it from the first frames.",
    "baseline_direction": "From the bottom camera to the top one, in the same frame.",
    "top": "Mounting. For dual fisheye images, lenses lists the front and the back circle,\n"
    "# in the pixels of an image of the given size.",
    "mask": "An image like the bottom camera's panorama, black where no depth is wanted.",
}

# YAML reads yes and no as booleans, which pydantic would take for 1 and 0. As text they are refused.
Number = Annotated[float, BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)]


@dataclass(frozen=True)
class Camera:
    __pydantic_config__ = STRICT
    upside_down: bool = False  # turned by 180° about its forward axis
    lenses: Lenses | None = None  # front and back, where the image is dual fisheye
    size: tuple[PositiveInt, PositiveInt] | None = None  # width and height of the image that `lenses` describe

    @property
    def up(self) -> int:
        """The factor that turns elevations in this camera's image into those about the baseline."""
        return -1 if self.upside_down else 1


@dataclass(frozen=True)
class Rig:
    """Two 360° cameras, one above the other. Without `rotation_deg` it is aligned from its first frames."""

    __pydantic_config__ = STRICT
    baseline: Number
    elevation_deg: tuple[Number, Number] | None = None
    rotation_deg: tuple[Number, Number, Number] | None = None
    baseline_direction: tuple[Number, Number, Number] = (0.0, 0.0, 1.0)
    top: Camera = field(default_factory=Camera)
    bottom: Camera = field(default_factory=Camera)
    mask: str | None = None

    def __post_init__(self) -> None:
        least, most = BASELINE_LIMITS
        if self.baseline is None or not self.baseline > 0:
            raise InputError(f"the baseline must be a positive distance in metres, not {self.baseline}")
        if not least <= self.baseline <= most:
            hint = ": is it in millimetres or centimetres?" if self.baseline > most else ""
            raise InputError(f"the baseline must be {least} to {most} metres, not {self.baseline:g}{hint}")
        if self.elevation_deg is not None:
            low, high = self.elevation_deg
            if not (low >= -90 and low + 10 <= high <= 90):
                raise InputError(f"elevation_deg must rise by 10 degrees or more within -90..90, not ({low}, {high})")
            object.__setattr__(self, "elevation_deg", (float(low), float(high)))
        if not self.baseline_direction[2] > math.hypot(*self.baseline_direction[:2]):
            raise InputError(f"baseline_direction must point up, near (0, 0, 1), not {self.baseline_direction}")

    @property
    def band_deg(self) -> tuple[float, float]:
        return self.elevation_deg or FULL_SPHERE

    def grid(self, height: int, width: int) -> Grid:
        """The pixels of a panorama of this rig."""
        check_size(height, width)
        if not has_aspect_of(self.band_deg, height, width):
            raise wrong_aspect(self.band_deg, height, width)
        return Grid(height, width, self.band_deg)

    @classmethod
    def load(cls, path: PathLike) -> "Rig":
        values = read_yaml(path)
        version = values.pop("version", FORMAT_VERSION)
        if version not in (1, 2, "1", "2"):
            raise InputError(f"{path}: rig format version {reprlib.repr(version)} is unknown; 1 and 2 can be read")
        if "cam0" in values:
            raise InputError(f"{path} is a Kalibr camera chain, not a rig file: give it to calibrate as --kalibr")
        rig = validated(cls, values, path)
        folder = Path(path).expanduser().resolve().parent
        return replace(rig, mask=str(folder / Path(rig.mask).expanduser())) if rig.mask else rig

    def to_yaml(self, folder: Path, note: str = "") -> str:
        """The text of a rig file in `folder`. A mask within it is named relatively, so that the two can move."""
        values: dict[str, Any] = {"version": FORMAT_VERSION, **asdict(self)}
        if self.mask:
            mask = Path(self.mask).resolve()
            values["mask"] = str(mask.relative_to(folder.resolve()) if mask.is_relative_to(folder.resolve()) else mask)
        lines = [f"# {line}" for line in note.splitlines()]
        for key, value in values.items():
            if key in _COMMENTS:
                lines.append(f"\n# {_COMMENTS[key]}")
            flow = None if isinstance(value, tuple | dict) else False
            lines.append(yaml.dump({key: value}, Dumper=_Dumper, default_flow_style=flow, sort_keys=False).rstrip())
        return "\n".join(lines).lstrip() + "\n"

    def save(self, path: PathLike, note: str = "") -> None:
        with atomic(path) as scratch:
            scratch.write_text(self.to_yaml(Path(path).parent, note), encoding="utf-8")


class _Dumper(yaml.SafeDumper):
    """Two lenses with equal values are written out twice, so that either can be edited."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def rows_of(band_deg: tuple[float, float], width: int) -> int:
    """The height of a panorama with square pixels."""
    return round(width * (band_deg[1] - band_deg[0]) / 360)


def has_aspect_of(band_deg: tuple[float, float], height: int, width: int) -> bool:
    rows = rows_of(band_deg, width)
    return abs(height - rows) <= max(1, ASPECT_TOLERANCE * rows)


def wrong_aspect(band_deg: tuple[float, float], height: int, width: int) -> InputError:
    covered = 360 * height / width
    cure = f"set elevation_deg to the {covered:.0f}° that it covers" if covered <= 180 else "leave out elevation_deg"
    return InputError(
        f"a {width} × {height} image does not have the aspect of elevations {band_deg[0]:g}..{band_deg[1]:g}°"
        f" ({width} × {rows_of(band_deg, width)}): {cure}"
    )


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"a {width} × {height} image is past the size limit of {MAX_PIXELS / 1e6:.0f} megapixels")
    if width < MIN_WIDTH or height < 16:
        raise InputError(f"a {width} × {height} image is too small: the least is {MIN_WIDTH} × 16")
