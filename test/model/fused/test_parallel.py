from threading import Barrier

import pytest
import torch

from dfi_omnistereo_ros.backends.probe import probe_pair
from dfi_omnistereo_ros.model.column.config import ColumnConfig
from dfi_omnistereo_ros.model.compact.config import CompactConfig
from dfi_omnistereo_ros.model.config import Conventions
from dfi_omnistereo_ros.model.families import new_network
from dfi_omnistereo_ros.model.fused.parallel import in_parallel
from dfi_omnistereo_ros.model.onednn import has_fused_convolutions

pytestmark = pytest.mark.skipif(not has_fused_convolutions(), reason="this processor runs the plain network")


@pytest.fixture(autouse=True)
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("count", [1, 2, 3, 100])
def test_the_parts_cover_everything_once(count):
    done = []
    in_parallel(lambda start, stop: done.extend(range(start, stop)), count)
    assert sorted(done) == list(range(count))


def test_the_parts_run_at_the_same_time():
    barrier = Barrier(3)
    arrivals = []
    in_parallel(lambda *_: arrivals.append(barrier.wait(30)), 3)
    assert sorted(arrivals) == [0, 1, 2]


def test_ctrl_c_in_one_part_reaches_the_caller():
    def work(start, stop):
        if start == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        in_parallel(work, 3)


@pytest.mark.parametrize("config", [ColumnConfig(), CompactConfig()], ids=["column", "compact"])
@torch.inference_mode()
def test_a_network_gives_the_same_on_one_thread_and_on_three(config):
    torch.manual_seed(0)
    network = new_network(config, Conventions(2)).frozen_for_cpu(torch.float32, int8=False)
    pair = [image.permute(2, 0, 1)[None] for image in probe_pair(160, 96)]
    shared = network(*pair, 2)
    torch.set_num_threads(1)
    for result, expected in zip(shared[:2], network(*pair, 2)[:2], strict=True):
        torch.testing.assert_close(result, expected, atol=1e-3, rtol=0)
