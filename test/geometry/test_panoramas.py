import cv2
import numpy as np
import pytest
from fisheyes import SIDEWAYS_LENSES, as_dual_fisheye
from scenery import BASELINE

from dfi_omnistereo_ros import Camera, InputError, Rig
from dfi_omnistereo_ros.geometry.panoramas import panoramas

RIG = Rig(BASELINE)


def resized(image, *size):
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)


def barred(image, above, below, level=0):
    return np.pad(image, ((above, below), (0, 0), (0, 0)), constant_values=level)


def assert_same_views(found, expected):
    for image, original in zip(found, expected, strict=False):
        assert image.shape == found[1].shape
        small = [cv2.resize(one, (240, 120), interpolation=cv2.INTER_AREA)[20:100] for one in (image, original)]
        assert cv2.absdiff(*small).mean() < 1.5


def test_panoramas_of_one_size_are_untouched(targets):
    assert all(found is given for found, given in zip(panoramas(RIG, *targets[:2]), targets, strict=False))


FORMS = {
    "16:9": lambda image: resized(image, 960, 540),
    "4:3": lambda image: resized(image, 960, 720),
    "bars": lambda image: barred(image, 30, 30),
    "video's black": lambda image: barred(image, 30, 30, 16),
    "bar below": lambda image: barred(image, 0, 60),
    "larger": lambda image: resized(image, 2880, 1440),
    "smaller": lambda image: resized(image, 720, 360),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_same_views(targets, form):
    top, bottom, _ = targets
    for pair in [(form(top), bottom), (top, form(bottom)), (form(top), form(bottom))]:
        assert_same_views(panoramas(RIG, *pair), targets)


def test_a_black_patch_over_the_tripod_is_no_bar(targets):
    patched = [image.copy() for image in targets[:2]]
    for image in patched:
        image[-70:] = 0
    assert_same_views(panoramas(RIG, *(resized(image, 960, 540) for image in patched)), patched)


@pytest.mark.parametrize("scale", [1, 2])
def test_dual_fisheye_is_stitched_at_any_size(targets, scale):
    camera = Camera(lenses=SIDEWAYS_LENSES, size=(1040, 520))
    top = resized(as_dual_fisheye(targets[0], SIDEWAYS_LENSES), 1040 * scale, 520 * scale)
    assert_same_views(panoramas(Rig(BASELINE, top=camera), top, targets[1]), targets)
    with pytest.raises(InputError, match="measured at 1040 × 520"):
        panoramas(Rig(BASELINE, top=camera), barred(top, 0, 200), targets[1])


def test_what_is_no_sphere_is_refused_by_name(targets):
    top, bottom, _ = targets
    ramp = np.linspace(0.3, 1, 480)[:, None]
    for image, cause in [
        (np.vstack([top, bottom]), "both views"),
        (resized(np.vstack([top, bottom]), 960, 540), "both views"),
        (resized(np.hstack([top, bottom]), 960, 540), "both views"),
        (np.hstack([top, bottom]), "both views"),
        ((top[100:370, :480] * ramp).astype(np.uint8), "sides that meet"),
        (top[:300], "set elevation_deg to the 112°"),
    ]:
        with pytest.raises(InputError, match=cause):
            panoramas(RIG, image, image)
