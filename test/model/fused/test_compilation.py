import numpy as np
import pytest

from dfi_omnistereo_ros.model.fused import compilation


def double(values):
    for index in range(len(values)):
        values[index] *= 2


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def comes_from_the_cache():
    kernel = compilation.compiled(double)
    values = np.ones(3)
    kernel(values)
    assert values.tolist() == [2, 2, 2]
    return bool(kernel.stats.cache_hits)


def test_a_kernel_is_compiled_once_for_each_version_of_the_code(monkeypatch):
    assert [comes_from_the_cache(), comes_from_the_cache()] == [False, True]
    monkeypatch.setattr(compilation, "code_digest", lambda _: "edited")
    assert not comes_from_the_cache()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_made_anew(tmp_path, suffix):
    comes_from_the_cache()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(b"")
    assert [comes_from_the_cache(), comes_from_the_cache()] == [False, True]


def test_a_cache_that_cannot_be_made_only_costs_time(tmp_path):
    (tmp_path / "dfi_omnistereo_ros").touch()
    assert [comes_from_the_cache(), comes_from_the_cache()] == [False, False]
