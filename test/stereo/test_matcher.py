from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import known_matcher, plane, rgb

from gwcnet_ros import StereoMatcher
from gwcnet_ros.errors import InputError, SettingError
from gwcnet_ros.evaluation.metrics import score_pair
from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.input_format import InputFormat

GREY = np.zeros((48, 64), np.uint8)


@pytest.mark.parametrize(("width", "height", "shift"), [(640, 480, 25), (641, 479, 25), (32, 32, 5), (100, 333, 12)])
def test_a_plane_reads_at_its_disparity(matcher, width, height, shift):
    result = matcher(*plane(shift, width, height))
    assert [(array.shape, array.dtype) for array in (result.disparity, result.confidence, result.valid)] == [
        ((height, width), kind) for kind in (np.float32, np.float32, bool)
    ]
    assert np.median(result.disparity[result.valid]) == pytest.approx(shift, abs=0.3)
    assert result.disparity.min() >= 0
    assert 0 <= result.confidence.min() <= result.confidence.max() <= 1


@given(st.integers(32, 90), st.integers(32, 90), st.booleans())
def test_padding_is_removed_without_shifting_pixels(height, width, papers):
    wanted = InputFormat(3, 16, True, (124, 116, 104), 1) if papers else None
    image = np.random.default_rng(height).integers(0, 256, (height, width), np.uint8)
    np.testing.assert_array_equal(known_matcher(lambda left: left, input_format=wanted)(image, image).disparity, image)


def test_the_papers_padding_is_top_and_right_in_the_mean_colour():
    matcher = known_matcher(input_format=InputFormat(3, 16, True, (124, 116, 104), 1))
    matcher(GREY[:40, :60], GREY[:40, :60])
    for buffer in matcher.backend.buffers:
        assert (buffer[:8] == (124, 116, 104)).all()
        assert (buffer[:, 60:] == (124, 116, 104)).all()
        assert not buffer[8:, :60].any()


@pytest.mark.parametrize(
    "form",
    [
        rgb,
        np.asfortranarray,
        lambda view: view[..., None],
        lambda view: rgb(view)[..., ::-1],
        lambda view: rgb(view)[..., 1],
    ],
)
def test_every_memory_layout_gives_the_same_result(matcher, form):
    pair = plane(9, 128, 64)
    np.testing.assert_array_equal(matcher(*map(form, pair)).disparity, matcher(*pair).disparity)


@pytest.mark.parametrize("full_scale", [255, 1023, 4095, 65535])
def test_16_bit_images_fill_8_bits_with_one_gain_despite_hot_pixels(full_scale):
    left = np.tile(np.linspace(0, full_scale, 640), (480, 1)).astype(np.uint16)
    left[0, 0] = 65535
    matcher = known_matcher()
    matcher(left, left // 2)
    assert [buffer.mean() for buffer in matcher.backend.buffers] == pytest.approx([127.5, 63.7], abs=1.5)


@pytest.mark.parametrize(("black", "gain", "hot"), [(29_500, 4, 0), (29_500, 0.7, 0), (0, 8, 30), (7000, 8, 100)])
def test_thermal_images_match_as_well_as_the_same_data_in_8_bits(matcher, black, gain, hot):
    left, right, _, truth = sample_pair()
    grey = [cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (left, right)]
    deep = [(black + gain * view.astype(float)).astype(np.uint16) for view in grey]
    for view, column in zip(deep, (500, 485), strict=True):
        view[20 : 20 + hot, column : column + hot] = 60_000
    truth = truth.copy()
    truth[: 30 + hot, 470 : 510 + hot] = np.nan
    plain, thermal = (score_pair(r.disparity, r.valid, truth) for r in (matcher(*grey), matcher(*deep)))
    assert thermal.dense["bad-2"] < 1.1 * plain.dense["bad-2"]
    assert thermal.kept_percent > plain.kept_percent - 2


def test_results_belong_to_the_caller_even_across_threads(matcher):
    shifts = [5, 10, 15, 20] * 3
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda shift: matcher(*plane(shift, 128, 64)), shifts))
    assert [np.median(result.disparity) for result in results] == pytest.approx(shifts, abs=0.3)


@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite_become_invalid_zeros(poison):
    image = GREY.copy()
    image[10:20, 40:50] = 1
    result = known_matcher(lambda left: np.where(left, poison, 1.0))(image, image)
    assert result.failed_pixels == 100
    np.testing.assert_array_equal(result.disparity, 1 - image)
    np.testing.assert_array_equal(result.valid[:, 1:], image[:, 1:] == 0)


def test_the_left_band_and_depth_edges_are_invalid():
    image = np.full((48, 64), 10, np.uint8)
    image[:, 40:] = 20
    valid = known_matcher(lambda left: left)(image, image).valid
    assert np.flatnonzero(~valid[5]).tolist() == [*range(10), 39, 40]


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [
        (GREY, GREY[:, :60], "left image is 64x48 but the right is 60x48"),
        (GREY, None, "right image is NoneType"),
        (GREY.astype(np.float32), GREY, "float32; convert"),
        (np.zeros((48, 64, 4), np.uint8), GREY, "HxWx3 RGB"),
        (GREY[:31], GREY[:31], "at least 32x32"),
        (np.zeros((32, 4097), np.uint8),) * 2 + ("past the limit",),
    ],
)
def test_unusable_images_name_the_cause(matcher, left, right, cause):
    with pytest.raises(InputError, match=cause):
        matcher(left, right)


def test_a_job_too_large_for_memory_is_refused_before_allocating():
    matcher = known_matcher(input_format=InputFormat(1, 32, False, None, bytes_per_cell=1e9))
    with pytest.raises(InputError, match="Lower `disparity_range`"):
        matcher(GREY, GREY)
    assert not hasattr(matcher.backend, "buffers")


def test_the_range_is_rounded_up_and_limited():
    assert StereoMatcher(disparity_range=100).disparity_range == 128
    with pytest.raises(SettingError, match="from 16 to 1024"):
        StereoMatcher(disparity_range=1025)
