import numba
import numpy as np
import torch

from dfi_omnistereo_ros.model.fused import lanes


@numba.njit
def apply(values, powers, codes, halves):
    for first in range(0, len(values), lanes.LANES):
        x = lanes.load(values, (first,))
        lanes.store(powers, (first,), lanes.exp(x))
        lanes.store(codes, (first,), x * 4)
        lanes.store(halves, (first,), x)
        lanes.store(values, (first,), lanes.load(halves, (first,)))


def test_the_exponential_and_the_number_formats():
    values = np.random.default_rng(0).uniform(-79, 79, 3200).astype(np.float32)
    through_bfloat16 = values.copy()
    powers = np.empty_like(values)
    codes = np.empty(values.shape, np.uint8)
    apply(through_bfloat16, powers, codes, np.empty(values.shape, np.uint16))
    np.testing.assert_allclose(powers, np.exp(values), rtol=1e-5)
    np.testing.assert_array_equal(codes, np.rint(values * 4).clip(0, 255))
    np.testing.assert_array_equal(through_bfloat16, torch.from_numpy(values).bfloat16().float())
