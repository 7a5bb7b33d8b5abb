import pytest
import torch

from dfi_omnistereo_ros.model.prediction import Prediction
from dfi_omnistereo_ros.model.zoom import joined


@pytest.mark.parametrize(
    ("plain", "zoomed", "expected"),
    [
        ((10, 2), (20.6, 2), (10.3, 2)),  # as confident: the finer one
        ((10, 2), (20.6, -1), (10, 2)),  # less confident
        ((10, 2), (40, 3), (20, 1)),  # they disagree
        ((80, 0), (40, 5), (80, 0)),  # beyond the enlarged search
    ],
)
def test_two_scales_are_joined(plain, zoomed, expected):
    passes = (
        Prediction(*(torch.full((1, side, side), float(x)) for x in pair)) for side, pair in ((8, plain), (16, zoomed))
    )
    for result, value in zip(joined(*passes, zoom=2, reach_px=55)[:2], expected, strict=True):
        torch.testing.assert_close(result, torch.full((1, 8, 8), float(value)))
