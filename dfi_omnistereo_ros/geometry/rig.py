"""The two cameras, and the file that describes them."""

import math
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import yaml

from ..errors import InputError
from ..files import STRICT, PathLike, atomic, read_yaml, validated
from .sphere import FULL_SPHERE, Grid

FORMAT_VERSION = 1
BASELINE_LIMITS = (0.01, 3.0)  # metres
MAX_PIXELS = 12_288 * 6_144
MIN_WIDTH = 128
_ASPECT_TOLERANCE = 0.03

_COMMENTS = {
    "version": "Format of this file.",
    "baseline": "Metres between the two cameras' centres.",
    "elevation_deg": "Lowest and highest elevation in the images; null for a full sphere.",
    "rotation_deg": "Roll, pitch and yaw of the top camera in the bottom one's frame, both taken upright.\n"
    "# null: estimate it from the first frames.",
    "baseline_direction": "From the bottom camera to the top one, in the same frame.",
    "top": "Mounting. For dual fisheye images, lenses lists the front and the back circle, each as\n"
    "# {centre: [x, y], radius: r, fov_deg: 190, roll_deg: 0}, in pixels.",
    "mask": "An image like the bottom camera's panorama, black where the robot sees itself.",
}


@dataclass(frozen=True)
class Lens:
    """One circle of a dual fisheye image, with an equidistant projection."""

    __pydantic_config__ = STRICT
    centre: tuple[float, float]  # column and row, pixels
    radius: float  # pixels
    fov_deg: float = 190.0  # across the circle
    roll_deg: float = 0.0  # how far the scene's "up" is turned clockwise in the image

    def __post_init__(self) -> None:
        if self.radius < 16 or not 180 <= self.fov_deg <= 270:
            raise InputError("a lens needs a radius of at least 16 pixels and a fov_deg from 180 to 270")


@dataclass(frozen=True)
class Camera:
    __pydantic_config__ = STRICT
    upside_down: bool = False  # turned by 180° about its forward axis
    lenses: tuple[Lens, Lens] | None = None  # front and back, where the image is dual fisheye

    @property
    def up(self) -> int:
        """The factor that turns elevations in this camera's image into those about the baseline."""
        return -1 if self.upside_down else 1


@dataclass(frozen=True)
class Rig:
    """Two 360° cameras, one above the other. Without `rotation_deg` it is aligned from its first frames."""

    __pydantic_config__ = STRICT
    baseline: float
    elevation_deg: tuple[float, float] | None = None
    rotation_deg: tuple[float, float, float] | None = None
    baseline_direction: tuple[float, float, float] = (0.0, 0.0, 1.0)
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

    def grid(self, height: int, width: int) -> Grid:
        """The pixels of an image of this rig; for dual fisheye, of the panorama that is made from it."""
        check_size(height, width)
        if self.bottom.lenses:
            lens = self.bottom.lenses[0]
            side = round(2 * lens.radius * 180 / lens.fov_deg)
            return Grid(side, 2 * side)
        low, high = self.elevation_deg or FULL_SPHERE
        rows = width * (high - low) / 360
        if abs(height - rows) > max(1, _ASPECT_TOLERANCE * rows):
            raise InputError(
                f"a {width} × {height} image does not have the aspect of elevations {low:g}..{high:g}°"
                f" ({width} × {rows:.0f}): set elevation_deg to the {360 * height / width:.0f}° that it covers"
            )
        return Grid(height, width, (low, high))

    @classmethod
    def load(cls, path: PathLike) -> "Rig":
        values = read_yaml(path)
        if (version := values.pop("version", FORMAT_VERSION)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
            raise InputError(f"{path}: rig format version {version!r} is unknown; this release reads {FORMAT_VERSION}")
        if isinstance(values.get("baseline"), bool):
            raise InputError(f"{path}: the baseline must be a distance in metres")
        rig = validated(cls, values, path)
        folder = Path(path).expanduser().resolve().parent
        return replace(rig, mask=str(folder / Path(rig.mask).expanduser())) if rig.mask else rig

    def save(self, path: PathLike, note: str = "") -> None:
        mask = str(Path(self.mask).resolve()) if self.mask else None
        lines = [f"# {line}" for line in note.splitlines()]
        for key, value in {"version": FORMAT_VERSION, **asdict(self), "mask": mask}.items():
            lines += [f"\n# {_COMMENTS[key]}"] if key in _COMMENTS else []
            flow = None if isinstance(value, tuple | dict) else False
            lines.append(yaml.safe_dump({key: value}, default_flow_style=flow, sort_keys=False).rstrip())
        with atomic(path) as scratch:
            scratch.write_text("\n".join(lines).lstrip() + "\n", encoding="utf-8")


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"a {width} × {height} image is past the size limit of {MAX_PIXELS / 1e6:.0f} megapixels")
    if width < MIN_WIDTH or height < 16:
        raise InputError(f"a {width} × {height} image is too small: the least is {MIN_WIDTH} × 16")
