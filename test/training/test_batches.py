from itertools import count, islice

import pytest
import torch

from dfi_omnistereo_ros import InputError
from dfi_omnistereo_ros.training.batches import fresh_batches, pooled_batches
from dfi_omnistereo_ros.training.samples import Batch

CPU = torch.device("cpu")


def numbered(first):
    """A group of three samples, each of which holds its number in every part."""
    return Batch(*[torch.arange(first, first + 3)[:, None]] * 4)


def numbers(batches, limit):
    batches = list(islice(batches, limit))
    assert all(torch.equal(batch.top, part) for batch in batches for part in batch)
    return torch.cat([batch.top for batch in batches]).flatten().tolist()


def test_without_a_pool_every_sample_comes_once_and_in_order():
    assert numbers(fresh_batches(map(numbered, count(0, 3)), 2, CPU), 5) == list(range(10))


def test_data_that_fits_the_pool_is_loaded_once():
    groups = map(numbered, count(0, 3))
    batches = pooled_batches(groups, 4, CPU, capacity=20, count=9)
    while set(numbers(batches, 50)) != set(range(9)):
        assert max(numbers(batches, 1)) < 9
    batches.close()
    assert next(groups).top[0] == 9


def test_a_small_pool_moves_on_to_new_samples():
    batches = pooled_batches(map(numbered, count(0, 3)), 4, CPU, capacity=6, count=1000)
    while max(drawn := numbers(batches, 1)) < 30:
        assert max(drawn) - min(drawn) < 6
    batches.close()


def test_an_error_in_loading_reaches_the_trainer():
    def groups():
        yield numbered(0)
        raise InputError("a broken file")

    with pytest.raises(InputError, match="a broken file"):
        next(pooled_batches(groups(), 4, CPU, capacity=6, count=1000))
