"""Each check by itself, on a network's answer that is given. test_on_the_floor.py has what they are for."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import paste, plane

from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.stereo.image_checks import check_match
from gwcnet_ros.stereo.images import with_channels

SURE = np.float32(0.9)


def checked(left, right, disparity=25, confidence=SURE):
    confidence = np.full(left.shape, confidence, np.float32)
    check_match(confidence, np.full(left.shape, disparity, np.float32), left, right)
    return confidence


def bars(period, shape=(480, 700)):
    return np.where(np.indices(shape)[1] % period < 10, 30, 215).astype(np.uint8)


@given(st.integers(32, 140), st.integers(32, 300))
def test_texture_of_any_size_is_left_alone_and_a_blank_is_not(height, width):
    assert (checked(*plane(25, width, height)) == SURE).all()
    blank = np.random.default_rng(0).normal(128, 2, (height, width)).round().astype(np.uint8)
    assert not checked(blank, blank).any()


def test_a_real_pair_is_left_alone():
    left, right, _, truth = sample_pair()
    known = np.isfinite(truth)
    confidence = checked(with_channels(left, 1), with_channels(right, 1), np.where(known, truth, 30), SURE * known)
    assert (confidence[known] == SURE).mean() > 0.995


def test_a_faint_pole_on_a_blank_wall_is_kept():
    wall = np.full((96, 640), 128, np.uint8)
    wall[:, 300:306] = 118
    assert np.flatnonzero(checked(wall, wall, 0)[40])[[0, -1]].tolist() == [248, 359]


def test_a_bar_that_is_matched_to_the_next_goes_and_a_real_one_stays():
    left, right = paste(plane(25, surface=bars(70)), np.full((480, 12), 120, np.uint8), 0, 520, 60)
    disparity = np.full(left.shape, 25)
    disparity[:, 348:360], disparity[:, 520:532] = 95, 60
    confidence = checked(left, right, disparity)
    assert not confidence[:, 348:360].any()
    assert confidence[:, 520:532].all()


def test_fine_bars_are_as_near_as_their_foot():
    left, right = plane()
    left[96:384, 192:448] = bars(20)[:288, :256]
    disparity = np.full(left.shape, 12)
    assert checked(left, right, disparity).all()
    disparity[340:] = 33
    confidence = checked(left, right, disparity)
    assert not confidence[96:336, 192:448].any()
    assert confidence[340:].all()


def test_doubt_about_most_of_a_plain_rail_is_doubt_about_all_of_it():
    left, right = plane()
    left[200:240] = right[200:240] = 60
    confidence = np.full(left.shape, SURE)
    confidence[200:240, :300] = confidence[200:240, 360:] = 0.3
    assert checked(left, right).all()
    assert np.flatnonzero(checked(left, right, 25, confidence)[:, 330] == 0).tolist() == list(range(196, 244))


@pytest.mark.parametrize(("tips", "known"), [((120, 384), np.s_[124:396]), ((120,), np.s_[124:256])])
def test_a_thin_rail_gets_the_disparity_of_its_tips(tips, known):
    left, right = paste(plane(10), np.full((12, 280), 20, np.uint8), 200, 120, 30)
    disparity, confidence = np.full(left.shape, 10, np.float32), np.full(left.shape, SURE)
    for start in tips:
        disparity[200:212, start : start + 16] = 30
    check_match(confidence, disparity, left, right)
    assert (disparity[205, known] == 30).all()
    assert confidence[205, known].all()
    assert not (confidence * (disparity < 30))[205, 124:396].any()


def test_a_plain_stripe_behind_a_near_thing_is_no_rail():
    left, right = paste(plane(10), np.full((12, 280), 20, np.uint8), 200, 120, 10)
    disparity = np.full(left.shape, 10, np.float32)
    disparity[200:212, 60:136] = 30
    check_match(np.full(left.shape, SURE), disparity, left, right)
    assert (disparity[205, 136:] == 10).all()


@pytest.mark.parametrize(("length", "power"), [(1, 1), (7, 1), (25, 4)])
def test_confidence_falls_with_motion_blur(length, power):
    blurred = cv2.blur(with_channels(sample_pair().left, 1), (length, 1))
    assert np.median(checked(blurred, blurred)) == pytest.approx(SURE**power)
