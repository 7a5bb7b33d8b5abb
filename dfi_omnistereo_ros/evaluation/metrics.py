"""The paper's eight figures: MAE, RMSE, MARE and LRCE, for disparity in degrees and depth in metres."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ..datasets.labelled import Labels

NAMES = tuple(
    f"{quantity}_{figure}" for quantity in ("disparity", "depth") for figure in ("mae", "rmse", "mare", "lrce")
)
PAPER = dict(zip(NAMES, (0.158, 0.338, 0.120, 0.058, 1.463, 3.767, 0.108, 0.397), strict=True))  # Helvipad's test split


def _figures(predicted: np.ndarray, label: np.ndarray, dense: np.ndarray) -> list[float]:
    """NaN where there is nothing to measure."""
    error = np.abs(predicted - label)
    known = np.isfinite(error)
    error, label = error[known].astype(np.float64), label[known]
    seam = np.abs((dense[:, 0] - dense[:, -1]) - (predicted[:, 0] - predicted[:, -1]))
    mae, mse, mare, lrce = (
        float(x.mean()) if x.size else np.nan for x in (error, error**2, error / label, seam[np.isfinite(seam)])
    )
    return [mae, mse**0.5, mare, lrce]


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


def table(rows: Mapping[str, Mapping[str, float | None]]) -> str:
    labels = ["".join(c if c.isprintable() else "?" for c in name) for name in rows]  # folder names are users' text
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
