import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import plane

from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.stereo.image_checks import lower_confidence
from gwcnet_ros.stereo.images import with_channels


def checked(left, right=None):
    confidence = np.full(left.shape, 0.8, np.float32)
    lower_confidence(confidence, left, left if right is None else right, 192)
    return confidence


def noisy(image, sigma):
    return np.random.default_rng(0).normal(image, sigma).round().clip(0, 255).astype(np.uint8)


def stripes(period, sharpness=1, slant=0, shape=(96, 640)):
    rows, columns = np.indices(shape)
    return 128 + 80 * np.tanh(sharpness * np.sin(2 * np.pi * (columns + slant * rows + 0.25) / period))


@given(st.integers(32, 70), st.integers(32, 300))
def test_texture_of_any_size_is_left_alone_and_a_blank_is_not(height, width):
    assert (checked(*plane(5, width, height)) == np.float32(0.8)).all()
    assert not checked(noisy(np.full((height, width), 128), 2)).any()


def test_a_real_pair_is_left_alone():
    assert (checked(*(with_channels(view, 1) for view in sample_pair()[:2])) == np.float32(0.8)).mean() > 0.999


def test_a_faint_pole_on_a_blank_wall_is_kept():
    wall = np.full((96, 640), 128, np.uint8)
    wall[:, 300:306] = 118
    assert np.flatnonzero(checked(wall)[40])[[0, -1]].tolist() == [248, 351]


@pytest.mark.parametrize("period", [5, 8, 12.5, 21, 37.3, 64])
@pytest.mark.parametrize(("sharpness", "slant", "sigma"), [(1, 0, 0), (1, 0.3, 2), (4, 0, 2)])
def test_stripes_that_span_the_view_get_no_confidence(period, sharpness, slant, sigma):
    assert (checked(noisy(stripes(period, sharpness, slant), sigma)) > 0).mean() < 0.02


def test_a_pole_before_stripes_is_kept_and_so_is_a_fence_with_ends():
    image = noisy(stripes(16), 1)
    image[:, 301:309] = 10
    kept = checked(image)[40] > 0
    assert kept[301:309].all()
    assert kept.mean() < 0.06
    fence = plane(5, 640, 96)[0]
    fence[:, 100:400] = stripes(16)[:, :300]
    assert checked(fence).all()


def test_a_black_border_is_dropped_but_not_a_black_pole_or_the_gaps_between_dots():
    dots = 255 * (np.random.default_rng(0).random((96, 320)) < 0.02).astype(np.uint8)
    assert checked(dots)[16:-16, 16:-16].all()
    left, right = (view.clip(min=1) for view in plane(20, 320, 96))
    left[:, -30:] = right[:, -30:] = left[:, 100:108] = right[:, 80:88] = 0
    assert np.flatnonzero(checked(left, right)[40] == 0).tolist() == list(range(290, 320))


@pytest.mark.parametrize(("divisor", "expected"), [(2, 0.8), (5, 0.8**1.8), (20, 0.8**4)])
def test_confidence_falls_with_the_light(divisor, expected):
    assert np.median(checked(plane(5, 320, 96)[0] // divisor)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("right_gain", [1.0, 0.7])
def test_a_light_is_glare_only_if_the_right_view_lacks_it(right_gain):
    left, right = plane(25)
    left[100:160, 303:363] = left[300:360, 303:363] = right[300:360, 200:260] = 255
    left[:90, 500:508] = 255  # a white pole
    confidence = checked(left, (right * right_gain).astype(np.uint8))
    assert not confidence[100:160, 303:363].any()
    confidence[60:200, 263:403] = 1
    assert confidence.all()
