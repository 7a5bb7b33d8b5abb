"""The steps between the compact network's own convolutions."""

import numpy as np
from numba import float32
from numba.extending import register_jitable

from ...config import CELL, LEVELS
from ...fused.kernels import FIRST_LEVEL, PADDED_LEVELS, Array, lanes_from, load_pixels, looked_up, store_pixels
from ...fused.lanes import LANES, exp, load, loader, maximum, minimum, sigmoid, store, tanh, total
from ...fused.parallel import kernel
from ...photometric import CUES
from ...upsampling import PIXELS
from ...volume import TAPS
from ..propagation import DIRECTIONS, FRACTIONS, LOWEST_RANK, NOBODY, RANK, RANKS_PER_LOGIT

Gains = tuple[float, float, float]  # of the GRU's state, and of the logits of its gates and its candidate

CANDIDATES = 1 + DIRECTIONS
NEIGHBOURS = (0, 1, 2, 3, 5, 6, 7, 8)  # of the 3 × 3 cells, without the centre
_PHOTOMETRIC = 2 * TAPS  # the first lane of these cues
_STEPS = _PHOTOMETRIC + CUES
VOTE_LANES = 8
_load_votes = loader(VOTE_LANES)
_IS_VOTE = np.isin(np.arange(VOTE_LANES), range(2, 2 + DIRECTIONS)).astype(np.float32)
_IS_CANDIDATE = np.isin(np.arange(VOTE_LANES), range(1, 2 + DIRECTIONS)).astype(np.float32)
# For each lane of the candidates' cues, as in `Candidates`.
_CUE_GAINS = np.repeat(np.array([2, 1 / 4, 1 / 2, 1, 1 / 4, 1 / 2, 0], np.float32), CANDIDATES)
_CUE_LIMITS = np.repeat(np.array([2, 2, np.inf, np.inf, np.inf, 1.5, 0], np.float32), CANDIDATES)


@kernel
def costs(
    start: int,
    stop: int,
    similarity: Array,
    probabilities: Array,
    disparity: Array,
    photometric: Array,
    gain: Array,
    zero: float,
    out: Array,
) -> None:
    """The input of `MotionEncoder.mix`. `disparity` has a border of one cell."""
    width = out.shape[1]
    cues = np.zeros((width, LANES), np.float32)
    similarities = np.zeros((width, PADDED_LEVELS), np.float32)
    shares = np.zeros((width, PADDED_LEVELS), np.float32)
    is_similarity = lanes_from(0, TAPS)
    is_share = lanes_from(TAPS, TAPS)
    is_step = lanes_from(_STEPS, 9)
    for row in range(start, stop):
        for column in range(width):
            store(similarities, (column, FIRST_LEVEL), load(similarity, (row, column, 0)))
            store(shares, (column, FIRST_LEVEL), load(probabilities, (row, column, 0)) * 3)
            for index in range(CUES):
                cues[column, _PHOTOMETRIC + index] = photometric[index, row, column]
            for index in range(9):
                cues[column, _STEPS + index] = disparity[row + index // 3, column + index % 3]
        for column in range(width):
            own = disparity[row + 1, column + 1]
            plain = load(cues, (column, 0))
            mixed = plain + (minimum(maximum(plain - own, -2), 2) - plain) * is_step
            mixed = mixed + looked_up(similarities, column, own, 0) * is_similarity
            mixed = mixed + looked_up(shares, column, own, TAPS) * is_share
            store(out, (row, column, 0), mixed * load(gain, (0,)) + zero)


@register_jitable
def _disparity_of(key: int) -> np.float32:
    return float32(key & (RANK - 1)) * float32(1 / FRACTIONS)


@register_jitable
def _score_of(key: int) -> np.float32:
    return float32(key // RANK + LOWEST_RANK) * float32(1 / RANKS_PER_LOGIT)


@register_jitable
def _level_of(key: int) -> int:
    return min(int(np.rint(_disparity_of(key))), LEVELS - 1)


@kernel
def best_landing(start: int, stop: int, keys: Array, claims: Array) -> None:
    """For each cell of the top image, the best of the h × w keys that land on it. It counts columns."""
    height = len(keys)
    claims[:, start:stop] = NOBODY
    for row in range(height):
        for column in range(start, stop):
            landing = min(row + _level_of(keys[row, column]), height - 1)
            claims[landing, column] = max(claims[landing, column], keys[row, column])


@kernel
def candidate_cues(
    start: int,
    stop: int,
    keys: Array,
    claims: Array,
    disparity: Array,
    similarity: Array,
    steps: Array,
    gain: Array,
    zero: float,
    out: Array,
) -> None:
    """As `Candidates`: CANDIDATES × h × w keys → their `steps` from the disparity, and the second half of `out`."""
    height, width = disparity.shape
    gains = load(_CUE_GAINS, (0,))
    limits = load(_CUE_LIMITS, (0,))
    cues = np.zeros((width, LANES), np.float32)
    levels = np.empty((width, LEVELS), np.float32)
    for row in range(start, stop):
        for column in range(width):
            store(levels, (column, 0), load(similarity, (row, column, 0)))
        for column in range(width):
            for index in range(CANDIDATES):
                key = keys[index, row, column]
                level = np.uintp(_level_of(key))
                occluder = claims[min(np.uintp(row) + level, np.uintp(height - 1)), column]
                step = _disparity_of(key) - disparity[row, column]
                steps[row, column, 1 + index] = cues[column, index] = cues[column, CANDIDATES + index] = step
                cues[column, 2 * CANDIDATES + index] = _score_of(key)
                cues[column, 3 * CANDIDATES + index] = levels[column, level]
                cues[column, 4 * CANDIDATES + index] = _score_of(occluder)
                cues[column, 5 * CANDIDATES + index] = _disparity_of(occluder) - _disparity_of(key)
        for column in range(width):
            limited = minimum(maximum(load(cues, (column, 0)) * gains, 0 - limits), limits)
            store(out, (row, column, LANES), limited * load(gain, (LANES,)) + zero)


@kernel
def decided(start: int, stop: int, outputs: Array, steps: Array, change: Array, confidence: Array) -> None:
    """As `propagation.decided`. A candidate's step lies in the lane of its vote, and the cell's own in lane 1."""
    is_vote = _load_votes(_IS_VOTE, (0,))
    is_candidate = _load_votes(_IS_CANDIDATE, (0,))
    for row in range(start, stop):
        for column in range(change.shape[1]):
            weights = exp(_load_votes(outputs, (row, column, 0)) * is_vote) * is_candidate
            step = total(weights * _load_votes(steps, (row, column, 0))) / total(weights)
            change[row, column] = outputs[row, column, 0] + step
            confidence[row, column] = outputs[row, column, 1]


@kernel
def first_state(start: int, stop: int, gains: Gains, zero: float, state: Array) -> None:
    """On a list of cells: the tanh of logits, which are coded like the candidate's."""
    for cell in range(start, stop):
        store(state, (cell, 0), tanh((load(state, (cell, 0)) - zero) * (1 / gains[2])) * gains[0] + zero)


@kernel
def reset(start: int, stop: int, gates: Array, gains: Gains, zero: float, inputs: Array) -> None:
    """On lists of cells: the state, which is the first half of the GRU's `inputs`, times the reset gate."""
    for cell in range(start, stop):
        gate = sigmoid((load(gates, (cell, LANES)) - zero) * (1 / gains[1]))
        store(inputs, (cell, 0), (load(inputs, (cell, 0)) - zero) * gate + zero)


@kernel
def updated(
    start: int, stop: int, state: Array, gates: Array, gains: Gains, zero: float, candidate: Array, copy: Array
) -> None:
    """On lists of cells: the GRU's new state takes the place of its `candidate`."""
    for cell in range(start, stop):
        old = load(state, (cell, 0))
        gate = sigmoid((load(gates, (cell, 0)) - zero) * (1 / gains[1]))
        proposed = tanh((load(candidate, (cell, 0)) - zero) * (1 / gains[2])) * gains[0] + zero
        new = old + (proposed - old) * gate
        store(candidate, (cell, 0), new)
        store(copy, (cell, 0), new)


@kernel
def upsampled(start: int, stop: int, mask: Array, disparity: Array, pixels: Array, confidence: Array) -> None:
    """Convex upsampling. `disparity` has a border of one cell.

    `mask` holds the NEIGHBOURS' logits less the centre's, and then the confidence.
    """
    values = np.empty(PIXELS, np.float32)
    for row in range(start, stop):
        for column in range(mask.shape[1]):
            own = disparity[row + 1, column + 1]
            blend = load_pixels(mask, (row, column, 0)) * 0
            weights = blend + 1
            for index in range(len(NEIGHBOURS)):
                neighbour = NEIGHBOURS[index]
                weight = exp(load_pixels(mask, (row, column, index * PIXELS)))
                weights = weights + weight
                blend = blend + weight * (disparity[row + neighbour // 3, column + neighbour % 3] - own)
            store(values, (0,), (blend / weights + own) * CELL)
            store_pixels(pixels, row, column, values, (0,))
            store_pixels(confidence, row, column, mask, (row, column, len(NEIGHBOURS) * PIXELS))
