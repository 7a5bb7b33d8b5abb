"""Kalibr's camera chains: four fisheye cameras, which are the two lenses of each of our two."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..errors import InputError
from ..files import PathLike, read_yaml, validated

Row = tuple[float, float, float, float]
_INTRINSICS = {"pinhole": 4, "omni": 5, "eucm": 6, "ds": 6}  # the last four are always fu, fv, pu and pv
_COEFFICIENTS = {"none": 0, "radtan": 4, "equidistant": 4}
_MAX_LENS_GAP = 0.4  # between one camera's lenses, as a share of the baseline


@dataclass(frozen=True)
class KalibrCamera:
    """As in Kalibr's file. Its frame is optical: x right, y down, z forward."""

    __pydantic_config__ = {"allow_inf_nan": False}
    camera_model: Literal["pinhole", "omni", "eucm", "ds"]
    intrinsics: tuple[float, ...]
    resolution: tuple[int, int]
    distortion_model: Literal["none", "radtan", "equidistant"] = "none"
    distortion_coeffs: tuple[float, ...] = ()
    T_cn_cnm1: tuple[Row, Row, Row, Row] | None = None  # takes points from the previous camera's frame to this one's
    rostopic: str = ""

    def __post_init__(self) -> None:
        if len(self.intrinsics) != _INTRINSICS[self.camera_model]:
            raise InputError(f"the model {self.camera_model} needs {_INTRINSICS[self.camera_model]} intrinsics")
        if len(self.distortion_coeffs) != _COEFFICIENTS[self.distortion_model]:
            raise InputError(f"{self.distortion_model} needs {_COEFFICIENTS[self.distortion_model]} distortion_coeffs")
        if self.camera_model == "pinhole" and self.distortion_model != "equidistant":
            raise InputError("a pinhole sees less than 180°: calibrate as omni-radtan, ds, eucm or pinhole-equi")
        if min(self.resolution) <= 0:
            raise InputError(f"the resolution must be positive, not {self.resolution}")

    def project(self, points: np.ndarray) -> np.ndarray:
        """N × 3 → N × 2 (column, row)."""
        *shape, fu, fv, pu, pv = self.intrinsics
        z = points[:, 2]
        across = np.linalg.norm(points[:, :2], axis=1)
        distance = np.hypot(across, z)
        match self.camera_model, shape:
            case "omni", [xi]:
                radius = across / (z + xi * distance)
            case "eucm", [alpha, beta]:
                radius = across / (alpha * np.sqrt(beta * across**2 + z**2) + (1 - alpha) * z)
            case "ds", [xi, alpha]:
                shifted = z + xi * distance
                radius = across / (alpha * np.hypot(across, shifted) + (1 - alpha) * shifted)
            case _:
                radius = across / z
        if self.distortion_model == "equidistant":
            angle = np.arctan2(across, z) if self.camera_model == "pinhole" else np.arctan(radius)
            radius = angle * np.polynomial.polynomial.polyval(angle**2, (1, *self.distortion_coeffs))
        plane = points[:, :2] * (radius / (across + 1e-12))[:, None]
        if self.distortion_model == "radtan":
            k1, k2, p1, p2 = self.distortion_coeffs
            square = (radius**2)[:, None]
            tangential = np.array([p2, p1])
            plane = plane * (1 + k1 * square + k2 * square**2 + 2 * (plane @ tangential)[:, None]) + tangential * square
        return plane * (fu, fv) + (pu, pv)


class PlacedLens(NamedTuple):
    model: KalibrCamera
    rotation: np.ndarray  # from its own frame to the first camera's
    position: np.ndarray  # in the first camera's frame


class Chain(NamedTuple):
    """The lenses, two by two. Which camera is the top one, and which lens the front one, the file does not say."""

    first: tuple[PlacedLens, PlacedLens]
    second: tuple[PlacedLens, PlacedLens]

    @property
    def baseline(self) -> float:
        return float(np.linalg.norm(centre_of(self.first) - centre_of(self.second)))


def centre_of(lenses: tuple[PlacedLens, PlacedLens]) -> np.ndarray:
    return (lenses[0].position + lenses[1].position) / 2


def read_chain(path: PathLike) -> Chain:
    values = read_yaml(path)
    names = [f"cam{index}" for index in range(4)]
    if sorted(map(str, values)) != names:
        raise InputError(
            f"{path} must be a Kalibr chain of cam0 to cam3, the four lenses of two cameras,"
            f" and holds {', '.join(map(str, list(values)[:6]))}"
        )
    lenses: list[PlacedLens] = []
    pose = np.eye(4)
    for name in names:
        model = validated(KalibrCamera, values[name], f"{path}: {name}")
        if lenses:
            step = np.array(model.T_cn_cnm1 or np.zeros((4, 4)))
            if not np.allclose(step[:3, :3] @ step[:3, :3].T, np.eye(3), atol=0.02) or abs(step[3, 3] - 1) > 1e-6:
                raise InputError(f"{path}: {name} needs a T_cn_cnm1 that is a rotation and a translation")
            pose = pose @ np.linalg.inv(step)
        lenses.append(PlacedLens(model, pose[:3, :3], pose[:3, 3]))
    a, b, c, d = sorted(lenses, key=lambda lens: float(np.linalg.norm(lens.position)))
    chain = Chain((a, b), (c, d))
    for front, back in chain:
        gap = np.linalg.norm(front.position - back.position)
        if gap > _MAX_LENS_GAP * chain.baseline or front.rotation[:, 2] @ back.rotation[:, 2] > -0.95:
            raise InputError(f"{path} does not describe two cameras, each with two lenses back to back")
    return chain
