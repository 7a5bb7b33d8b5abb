import pytest
import torch

from dfi_omnistereo_ros.model.compact.propagation import DIRECTIONS, Candidates, decided
from dfi_omnistereo_ros.model.config import LEVELS


@pytest.mark.parametrize("seed", range(3))
def test_cells_get_the_nearest_confident_disparity_in_each_direction(seed):
    disparity = torch.rand(1, 1, 40, 50, generator=torch.Generator().manual_seed(seed)) * 31
    confidence = torch.full_like(disparity, -4)
    confident = [(12, 25), (33, 25), (20, 0), (20, 26)]  # above, below, left and right of (20, 25)
    for row, column in [*confident, (2, 25), (20, 40)]:
        confidence[0, 0, row, column] = 9
    candidates = Candidates(disparity, confidence, torch.zeros(1, 40, 50, LEVELS))
    for direction, (row, column) in enumerate(confident):
        output = torch.full((1, 2 + DIRECTIONS, 40, 50), -30.0)
        output[:, 0] = 0
        output[:, 2 + direction] = 30
        moved = disparity + decided(output, candidates.steps)[0]
        assert abs(moved[0, 0, 20, 25] - disparity[0, 0, row, column]) < 1e-3
