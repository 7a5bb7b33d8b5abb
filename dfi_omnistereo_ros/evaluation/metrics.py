"""The paper's eight figures: MAE, RMSE, MARE and LRCE, for disparity in degrees and depth in metres."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ..datasets.labelled import Labels

NAMES = tuple(
    f"{quantity}_{figure}" for quantity in ("disparity", "depth") for figure in ("mae", "rmse", "mare", "lrce")
)
PAPER = dict(zip(NAMES, (0.158, 0.338, 0.120, 0.058, 1.463, 3.767, 0.108, 0.397), strict=True))  # Helvipad's test split


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan


def _step_across_seam(values: np.ndarray) -> np.ndarray:
    return values[:, 0] - values[:, -1]


def _figures(predicted: np.ndarray, label: np.ndarray, dense: np.ndarray) -> list[float]:
    """MAE, RMSE, MARE and LRCE; NaN where there is nothing to measure."""
    error = np.abs(predicted - label)
    known = np.isfinite(error)
    error = error[known].astype(np.float64)
    seam_error = np.abs(_step_across_seam(dense) - _step_across_seam(predicted))
    return [
        _mean(error),
        _mean(error**2) ** 0.5,
        _mean(error / label[known]),
        _mean(seam_error[np.isfinite(seam_error)]),
    ]


def frame_figures(predicted: Labels, labels: Labels, dense: Labels) -> dict[str, float]:
    values = _figures(predicted.disparity_deg, labels.disparity_deg, dense.disparity_deg)
    return dict(zip(NAMES, values + _figures(predicted.depth, labels.depth, dense.depth), strict=True))


class Scores:
    """Means over frames, overall and per scene type. A frame counts for a figure only where it has one."""

    def __init__(self) -> None:
        self._sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, len(NAMES))))
        self._frames: dict[str, int] = defaultdict(int)

    def add(self, figures: Mapping[str, float], scene_type: str | None = None) -> None:
        values = np.array([figures[name] for name in NAMES])
        for group in dict.fromkeys(("overall", scene_type or "overall")):
            self._sums[group] += np.nan_to_num(values), np.isfinite(values)
            self._frames[group] += 1

    def means(self) -> dict[str, dict[str, float | None]]:
        return {
            group: {"frames": self._frames[group]}
            | {name: float(total / count) if count else None for name, total, count in zip(NAMES, *sums, strict=True)}
            for group, sums in self._sums.items()
        }


def printable(name: str) -> str:
    """Folder names are users' text, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in name)


def table(rows: Mapping[str, Mapping[str, float | None]]) -> str:
    labels = [printable(name) for name in rows]
    width = max(map(len, labels)) + 2
    lines = [
        f"{'':{width}}{'disparity (degrees)':^32}{'depth (metres)':^32}",
        f"{'':{width}}" + "     MAE    RMSE    MARE    LRCE" * 2,
    ]
    for label, row in zip(labels, rows.values(), strict=True):
        lines.append(
            f"{label:{width}}" + "".join("       -" if row[name] is None else f"{row[name]:8.3f}" for name in NAMES)
        )
    return "\n".join(lines)
