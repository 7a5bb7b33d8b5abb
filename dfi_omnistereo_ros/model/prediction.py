"""What a network gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor


class Prediction(NamedTuple):
    """The sequences are filled in training only."""

    disparity: Tensor  # B × H × W pixels, float32
    confidence: Tensor  # B × H × W logits that the disparity is right
    too_near: Tensor | None = None  # B × H × W logits that the surface is nearer than the search reaches
    sequence: Sequence[Tensor] = ()  # every estimate, from the initial one to `disparity`
    logits: Sequence[Tensor] = ()  # B × h × w × levels scores of each disparity, on grids of any cell size
    cells: Sequence[tuple[Tensor, Tensor]] = ()  # B × H/4 × W/4 disparities in pixels, each with its confidence logits

    def map(self, change: Callable[[Tensor], Tensor]) -> "Prediction":
        """With `change` applied to every tensor."""
        return Prediction(
            change(self.disparity),
            change(self.confidence),
            None if self.too_near is None else change(self.too_near),
            [change(estimate) for estimate in self.sequence],
            [change(scores) for scores in self.logits],
            [(change(estimate), change(confidence)) for estimate, confidence in self.cells],
        )
