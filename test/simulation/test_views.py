import cv2
import numpy as np
import pytest
from scenery import mottled

from dfi_omnistereo_ros.simulation.scenes.builder import Area, Station
from dfi_omnistereo_ros.simulation.views import render_pair

SIZE = (192, 64)


@pytest.mark.parametrize("bounces", [0, 1])
@pytest.mark.parametrize("perspective", [False, True])
def test_the_labels_warp_the_top_image_onto_the_bottom_one(builder, renderer_of, perspective, bounces):
    builder.add("box", (0, 0, 1.5), (6, 5, 3), mottled(tile=3))
    station = Station((0, 0, 1), yaw=0.4, perspective=perspective)
    pair = render_pair(renderer_of(builder), np.random.default_rng(1), station, SIZE, bounces)
    rows, columns = np.indices(SIZE, np.float32)
    inside = rows + pair.disparity < SIZE[0] - 3

    def error(offset):
        warped = cv2.remap(pair.top.astype(np.float32), columns, rows + pair.disparity + offset, cv2.INTER_CUBIC)
        return np.abs(warped - pair.bottom)[inside].mean()

    assert np.median(pair.disparity) > 2
    assert error(0) < min(error(-0.15), error(0.15), 2)


def test_a_strip_has_its_elevations_and_the_sky_no_disparity(builder, renderer_of):
    builder.slab(Area.around(0, 0, 100, 100), -1, 0, mottled())
    renderer = renderer_of(builder)
    rng = np.random.default_rng(0)
    strip = render_pair(renderer, rng, Station((0, 0, 1), 0), SIZE, 0)
    assert (np.diff(strip.elevation) < 0).all()
    assert (strip.disparity[strip.elevation > 0.4] == 0).all()
    assert (strip.disparity[strip.elevation < -0.4] > 0).all()
    turned = render_pair(renderer, rng, Station((0, 0, 1), 0, perspective=True), SIZE, 0)
    assert np.isnan(turned.elevation).all()
    assert sorted(turned.disparity[SIZE[0] // 2, [0, -1]] > 0) == [False, True]  # the horizon runs down the picture
