import numpy as np
import pytest

from dfi_omnistereo_ros.datasets.labelled import Labels
from dfi_omnistereo_ros.evaluation.metrics import Scores, frame_figures


def test_metrics_worked_out_by_hand():
    predicted = np.array([[2.0, 5, 3], [1, 1, 1]])
    sparse = np.array([[1.0, np.nan, 6], [np.nan] * 3])
    dense = np.array([[1.0, 2, 6], [4, 4, np.nan]])
    figures = frame_figures(*(Labels(x, 2 * x) for x in (predicted, sparse, dense)))
    # Errors are 1 and 3. Only the first row is labelled at both ends: |(1 − 6) − (2 − 3)| = 4.
    assert list(figures.values()) == pytest.approx([4, 2 * 5**0.5, 0.75, 8, 2, 5**0.5, 0.75, 4])
    scores = Scores()
    scores.add(figures, "indoor")
    scores.add(frame_figures(*(Labels(x[1:], x[1:]) for x in (predicted, dense, dense))), "night")
    means = scores.means()
    assert means["overall"]["depth_mae"] == 2.5
    assert means["overall"]["depth_lrce"] == 4
    assert means["night"]["depth_lrce"] is None
