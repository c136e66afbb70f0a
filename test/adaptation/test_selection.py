import tracemalloc

import cv2
import numpy as np
import pytest
from rigs import known_matcher, plane, texture

from gwcnet_ros import StereoMatcher, StereoPipeline
from gwcnet_ros.adaptation.selection import MOST, pick_pairs
from gwcnet_ros.errors import InputError
from gwcnet_ros.offline.image_pairs import NamedPair


def scene(seed):
    return plane(10, 192, 128, texture(128, 220, seed))


def pick(pairs, matcher):
    return pick_pairs((NamedPair("", pair) for pair in pairs), StereoPipeline(matcher), lambda: None)


def test_of_frames_that_are_alike_the_sharp_one_is_taken():
    pairs = ([cv2.blur(view, (length, 1)) for view in scene(seed)] for seed in range(7) for length in (7, 1, 5))
    picks = pick(pairs, known_matcher(10))
    np.testing.assert_array_equal([each.left for each in picks], [scene(seed)[0] for seed in range(7)])


def test_memory_does_not_grow_with_the_recording():
    peaks = []
    for count in (MOST + 5, 5 * MOST):
        tracemalloc.start()
        assert len(pick(map(scene, range(count)), known_matcher(10))) == MOST
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def blank(seed):
    return [np.random.default_rng([seed, side]).normal(128, 2, (128, 192)).astype(np.uint8) for side in range(2)]


def misaligned(seed):
    left, right = plane(10, 320, 240, texture(240, 340, seed))
    return left, np.roll(right, 14 * (-1) ** seed, 0)


@pytest.mark.parametrize(
    ("make", "count", "reason"),
    [
        (scene, 5, "Only 5 of 5 pairs.*Record more"),
        (lambda _: scene(0), 9, "Only 1 of 9.*move the camera"),
        (blank, 9, "Only 0 of 9.*plain surface"),
        (misaligned, 9, "Only 0 of 9.*rectify"),
    ],
)
def test_useless_recordings_are_refused_with_the_reason(make, count, reason):
    with pytest.raises(InputError, match=reason):
        pick(map(make, range(count)), StereoMatcher(disparity_range=32))
