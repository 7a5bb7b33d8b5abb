import numpy as np
import pytest

from dfi_omnistereo_ros.simulation.building import held_out_library
from dfi_omnistereo_ros.simulation.scenes.builder import Builder
from dfi_omnistereo_ros.simulation.scenes.materials import Palette
from dfi_omnistereo_ros.simulation.tracer.renderer import Renderer


@pytest.fixture
def builder():
    """An empty scene under an even white sky."""
    return Builder(Palette(np.random.default_rng(0), held_out_library()[1]))


@pytest.fixture
def renderer_of():
    return lambda builder, device=None: Renderer(held_out_library()[0], device).load(builder.scene())
