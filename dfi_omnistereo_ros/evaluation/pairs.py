"""Scoring a matcher on pairs with disparity labels, with SGBM beside it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from tqdm import tqdm

from ..datasets.labelled import spread
from ..datasets.pairs import PairFolder
from ..errors import InputError
from .metrics import printable
from .sgbm import SEARCH_PX, fill_holes, sgbm

BAD_PX = 2
_LARGEST_LABEL_PX = SEARCH_PX - 6  # well inside both matchers' search
_FIGURES = ("mean_px", "bad_2_percent", "sgbm_mean_px", "sgbm_bad_2_percent")


def _scored_pixels(label: np.ndarray) -> np.ndarray:
    """Labelled, and with the match inside the top image. Occluded pixels count."""
    match_row = np.arange(len(label))[:, None] + label
    return (label < _LARGEST_LABEL_PX) & (match_row < len(label))


def _mean_and_bad(error: np.ndarray) -> tuple[float, float]:
    return float(error.mean()), 100 * (1 - float(np.mean(error <= BAD_PX)))


def evaluate_pairs(
    match: Callable[[np.ndarray, np.ndarray], np.ndarray], pairs: PairFolder, limit: int | None = None
) -> dict[str, Any]:
    """Each group's means over its pairs, and the geometric mean of all their ratios to SGBM's."""
    rows = defaultdict(list)
    for index in tqdm(spread(pairs, limit), "evaluating", unit="pair", disable=None, leave=False):
        top, bottom, label, group, _ = pairs[index]
        scored = _scored_pixels(label)
        if scored.any():
            ours = np.abs(match(top, bottom) - label)[scored]
            peer = np.abs(fill_holes(sgbm(top, bottom)) - label)[scored]
            rows[group].append([*_mean_and_bad(ours), *_mean_and_bad(peer)])
    if not rows:
        raise InputError(f"no pair has a disparity label between 0 and {_LARGEST_LABEL_PX} pixels")
    means = {group: np.mean(figures, axis=0) for group, figures in rows.items()}
    # A floor under both, as a figure of exactly 0 on an easy set would decide the geometric mean alone.
    floored = np.maximum(list(means.values()), 0.01)
    return {
        "scores": {
            group: {"pairs": len(rows[group]), **dict(zip(_FIGURES, figures.tolist(), strict=True))}
            for group, figures in means.items()
        },
        "ratio_to_sgbm": float(np.exp(np.log(floored[:, :2] / floored[:, 2:]).mean())),
    }


def pairs_table(results: dict[str, Any]) -> str:
    width = max(map(len, results["scores"])) + 2
    lines = [
        f"{'':{width + 5}}{'mean error (px)':>18}{f'off by over {BAD_PX} px':>20}",
        f"{'':{width}}pairs{'model':>10}{'SGBM':>8}{'model':>12}{'SGBM':>8}",
    ]
    for group, row in results["scores"].items():
        lines.append(
            f"{printable(group):{width}}{row['pairs']:5d}{row['mean_px']:10.2f}{row['sgbm_mean_px']:8.2f}"
            f"{row['bad_2_percent']:11.1f}%{row['sgbm_bad_2_percent']:7.1f}%"
        )
    lines.append(f"error as a share of SGBM's (geometric mean): {results['ratio_to_sgbm']:.2f}")
    return "\n".join(lines)
