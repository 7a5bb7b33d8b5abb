"""What either family's front end hands to the iterative head."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor


class Evidence(NamedTuple):
    disparity: Tensor  # B × 1 × h × w, in cells, float32
    look_up: Callable[[Tensor], list[Tensor]]  # disparity → matching costs around it, each B × h × w × n
    hidden: list[Tensor]  # first GRU states, finest first
    context: list[Tensor] | None  # per GRU level, added to its gates (z, r, q)
    guide: Tensor  # image features that steer the upsampling
    logits: list[Tensor]  # B × h × w × LEVELS scores that training supervises
    initial_mask: Tensor | None = None  # upsampling weights for the initial disparity, in training
    sureness: Tensor | None = None  # compact: B × 1 × h × w logits that `disparity` is right
    similarity: Tensor | None = None  # compact: the B × h × w × LEVELS volume
