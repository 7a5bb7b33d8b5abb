import cv2
import numpy as np

from dfi_omnistereo_ros.calibration.features import match_anywhere


def test_a_large_pair_is_matched_all_round_though_a_part_of_it_is_blank():
    noise = np.random.default_rng(0).integers(0, 256, (70, 200), np.uint8)
    bottom = cv2.resize(noise, (1600, 560), interpolation=cv2.INTER_CUBIC)
    bottom[:, 1050:] = 128
    in_top, in_bottom = match_anywhere(np.roll(bottom, (7, 500), (0, 1)), bottom)
    assert np.isclose(in_top - in_bottom, (500, 7), atol=1).all(1).mean() > 0.95
    assert np.histogram(in_bottom[:, 0], 4, (0, 1050))[0].min() > 20
