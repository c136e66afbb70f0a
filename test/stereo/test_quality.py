"""What the shipped models must do, with default settings. Both must know what they cannot see."""

import cv2
import numpy as np
import pytest
from rigs import paste, plane, texture

from gwcnet_ros import StereoMatcher
from gwcnet_ros.evaluation.metrics import score_pair
from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.evaluation.sgbm import best_sgbm
from gwcnet_ros.stereo.images import with_channels

SAMPLE = sample_pair()
FINE = StereoMatcher("gwcnet-hd")


@pytest.fixture(params=["gwcnet-rt", "gwcnet-hd"])
def either(request, matcher):
    return FINE if request.param == "gwcnet-hd" else matcher


def noise(seed, shape=(480, 640)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def with_noise(image, sigma, seed):
    return np.random.default_rng(seed).normal(image, sigma).round().clip(0, 255).astype(np.uint8)


def right_and_valid(result, truth, tolerance=1.0):
    return result.valid & (np.abs(result.disparity - truth) <= tolerance)


def sample_score(matcher, left=SAMPLE.left, right=SAMPLE.right):
    result = matcher(left, right)
    return score_pair(result.disparity, result.valid, SAMPLE.truth)


def test_a_real_pair_has_less_error_than_under_sgbm(matcher):
    ours, theirs = sample_score(matcher), score_pair(*best_sgbm(SAMPLE.left, SAMPLE.right), SAMPLE.truth)
    assert ours.dense["EPE"] < theirs.dense["EPE"]
    assert ours.kept["bad-2"] < 0.6 * theirs.kept["bad-2"]
    assert ours.kept_percent > 76


@pytest.mark.parametrize("column", [100, 201, 322, 463, 605])
@pytest.mark.parametrize(
    "pole", [np.full((250, 8), 30, np.uint8), texture(480, 640, seed=1)[:250, :12]], ids=["plain", "camouflaged"]
)
def test_a_pole_is_seen_in_half_its_rows(matcher, pole, column):
    found = right_and_valid(matcher(*paste(plane(), pole, 115, column, 50)), 50, tolerance=2)
    assert found[115:365, column : column + pole.shape[1]].any(axis=1).mean() >= 0.5


@pytest.mark.parametrize("shift", [8, 25, 26, 27, 61])
@pytest.mark.parametrize("pattern", ["noise", "dots"])
def test_fine_texture_matches_at_every_shift(matcher, pattern, shift):
    surface = noise(0, (480, 800))
    if pattern == "dots":
        surface = cv2.GaussianBlur(np.where(surface < 8, 255, 40).astype(np.uint8), (0, 0), 0.6)
    assert right_and_valid(matcher(*plane(shift, surface=surface)), shift)[:, shift:].mean() >= 0.9


BLANK, BLACK = np.full((480, 640), 128, np.uint8), np.zeros((480, 640), np.uint8)
UNMATCHABLE = {
    "blank": (BLANK, BLANK),
    "blank with sensor noise": (with_noise(BLANK, 2, 0), with_noise(BLANK, 2, 1)),
    "black": (BLACK, BLACK),
    "white": (~BLACK, ~BLACK),
    "noise": (noise(0), noise(1)),
    "unrelated textures": (texture(480, 640, 1), texture(480, 640, 2)),
    "unrelated photographs": (SAMPLE.left, SAMPLE.right[::-1, ::-1]),
    "left lens covered": (with_noise(BLACK + 8, 2, 0), plane()[1]),
    "right lens covered": (SAMPLE.left[:480, :640], BLACK),
}


@pytest.mark.parametrize("case", UNMATCHABLE)
def test_a_pair_that_cannot_be_matched_is_invalid(either, case):
    assert either(*UNMATCHABLE[case]).valid.mean() < 0.02


@pytest.mark.parametrize(
    "border", [np.s_[:60], np.s_[-60:], np.s_[:, :60], np.s_[:, -60:]], ids=["top", "bottom", "left", "right"]
)
def test_a_black_border_is_invalid(either, border):
    left, right = plane()
    left[border] = right[border] = 0
    assert either(left, right).valid[border].mean() < 0.02


@pytest.mark.parametrize("shift", [200, 230, 300])
def test_a_box_nearer_than_the_range_is_not_read_as_far(either, shift):
    result = either(*paste(plane(), texture(480, 640, seed=1)[:100, :100], 190, 400, shift))
    assert result.valid[190:290, 400:500].mean() < 0.05


@pytest.mark.parametrize("column", [270, 271, 272, 273])
def test_a_box_has_no_flying_or_occluded_pixels(either, column):
    result = either(*paste(plane(), texture(480, 640, seed=1)[:100, :100], 190, column, 50))
    assert not (result.valid & (result.disparity > 50 / 1.8) & (result.disparity < 50 / 1.2)).any()
    assert right_and_valid(result, 50)[190:290, column : column + 100].mean() > 0.8
    assert result.valid[:, :25].mean() < 0.01
    assert result.valid[190:290, column - 25 : column].mean() < 0.15


@pytest.mark.parametrize("round_blob", [False, True])
def test_a_light_in_one_view_is_no_obstacle(either, round_blob):
    left, right = plane()
    if round_blob:
        cv2.circle(left, (330, 230), 30, 255, -1)
    else:
        left[200:260, 300:360] = 255
    result = either(left, right)
    assert np.abs(result.disparity - 25)[result.valid].max() < 2


@pytest.mark.parametrize("period", [8, 16, 21, 40])
@pytest.mark.parametrize("sharpness", [1, 50])
def test_stripes_are_right_or_invalid(either, period, sharpness):
    wave = 128 + 80 * np.tanh(sharpness * np.sin(2 * np.pi * (np.arange(800) + 0.5) / period))
    result = either(*plane(surface=np.tile(wave.astype(np.uint8), (480, 1))))
    assert (result.valid & (np.abs(result.disparity - 25) > 2)).mean() <= 0.1


def test_the_dark_does_not_make_kept_pixels_much_worse(either):
    dark = [with_noise(with_channels(view, 1) / 10, 2, seed) for seed, view in enumerate(SAMPLE[:2])]
    assert sample_score(either, *dark).kept["bad-2"] <= 2 * sample_score(either).kept["bad-2"]


def test_confidence_is_calibrated_on_fresh_scenes(either):
    pytest.importorskip("numba")
    from gwcnet_ros.training.scenes import SceneGenerator

    scenes, rng, hits = SceneGenerator(seed=777, texture_copies=1), np.random.default_rng(777), []
    for _ in range(24):
        sample = scenes(rng, 256, 512, 192)
        result = either(sample.left, sample.right)
        hits.append((np.abs(result.disparity - sample.disparity) <= 2)[np.abs(result.confidence - 0.9) <= 0.05])
    assert np.concatenate(hits).mean() >= 0.85


def test_sub_pixel_shifts_are_read_without_bias(matcher):
    surface, shifts = texture(96, 400), np.arange(0, 60.01, 0.1)
    errors = []
    for shift in shifts:
        result = matcher(*plane(shift, 256, 96, surface))
        assert result.valid[:, 64:].mean() > 0.9, shift
        errors.append(result.disparity[result.valid] - shift)
    assert np.abs([error.mean() for error in errors]).max() < 0.1
    assert max(np.sqrt(np.mean(error**2)) for error in errors) < 0.2


@pytest.mark.parametrize(("across", "down"), [(0.05, 0), (-0.05, 0), (0, 0.1)])
def test_a_slanted_plane_is_read_without_bias_or_locking(matcher, across, down):
    rows, columns = np.indices((480, 640))
    in_right = 33 + across * (columns - 320) + down * (rows - 240)
    result = matcher(*plane(in_right))
    error = (result.disparity - in_right / (1 + across))[result.valid]
    assert result.valid.mean() > 0.85
    assert abs(error.mean()) < 0.1
    assert np.sqrt(np.mean(error**2)) < 0.2
    assert np.histogram(result.disparity[result.valid] % 1, 5)[0].max() < 0.24 * result.valid.sum()


def test_identical_views_are_far_away(either):
    result = either(SAMPLE.left, SAMPLE.left)
    assert np.median(result.disparity) < 0.1
    assert result.disparity[result.valid].max() < 1


@pytest.mark.parametrize(
    ("disparity_range", "shift"), [(32, 28), (64, 60), (128, 123), (192, 186), (192, 188), (416, 400)]
)
def test_the_top_of_the_range_works_like_the_middle(disparity_range, shift):
    result = StereoMatcher(disparity_range=disparity_range)(*plane(shift, 800, 192))
    assert right_and_valid(result, shift, tolerance=0.5)[:, shift:].mean() > 0.9


def test_a_darker_view_costs_little(matcher):
    darker = (SAMPLE.right * 0.7).astype(np.uint8)
    assert sample_score(matcher, right=darker).dense["bad-2"] <= 1.1 * sample_score(matcher).dense["bad-2"]


def test_a_vertical_offset_of_one_pixel_costs_little(matcher):
    offset = [sample_score(matcher, right=np.roll(SAMPLE.right, rows, 0)).dense["bad-2"] for rows in (-1, 1)]
    assert np.mean(offset) <= 4 / 3 * sample_score(matcher).dense["bad-2"]
