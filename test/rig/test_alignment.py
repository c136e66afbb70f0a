from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import LEFT, RIGHT, plane

from gwcnet_ros import FaultKind, StereoPipeline, StereoRig
from gwcnet_ros.evaluation.sample import sample_pair

SAMPLE = sample_pair()[:2]
PAIRS = {"plane": plane(), "real": SAMPLE, "large": [cv2.resize(view, None, fx=2.5, fy=2.5) for view in SAMPLE]}


def moved(image, down=0.0, degrees=0.0):
    matrix = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), degrees, 1) + np.array(
        [[0, 0, 0], [0, 0, down]]
    )
    return cv2.warpAffine(image, matrix, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


@pytest.fixture
def judge(matcher):
    def frame_and_kinds(left, right, rig=None):
        frame = StereoPipeline(matcher)(left, right, rig)
        return frame, [fault.kind for fault in frame.faults if fault.kind is not FaultKind.BLIND]

    return frame_and_kinds


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("offset", [-8, -2.7, 0, 0.4, 1.5, 5])
def test_a_vertical_offset_is_measured_within_half_a_pixel(judge, name, offset):
    left, right = PAIRS[name]
    frame, kinds = judge(left, moved(right, offset) // 2)
    assert frame.alignment.offset == pytest.approx(offset, abs=0.5)
    assert kinds == {0: [], 0.4: [], 1.5: [FaultKind.SLIGHTLY_MISALIGNED]}.get(offset, [FaultKind.MISALIGNED])


@pytest.mark.parametrize("name", PAIRS)
def test_swapped_and_twisted_pairs_are_named(judge, name):
    left, right = PAIRS[name]
    assert judge(right, left)[1] == [FaultKind.SWAPPED]
    assert judge(left, moved(right, degrees=2))[1] == [FaultKind.MISALIGNED]


@pytest.mark.parametrize(("shift", "right_cx"), [(0, 320), (-1, 320), (1.5, 320), (-20, 345)])
def test_a_scene_that_is_all_far_away_raises_no_alarm(judge, shift, right_cx):
    left, right = plane(shift)
    assert judge(left, right // 2, StereoRig.from_cameras(LEFT, replace(RIGHT, cx=right_cx)))[1] == []


def test_images_with_nothing_in_common_give_no_verdict(judge):
    noise = np.random.default_rng(0).integers(0, 256, (2, 480, 640), np.uint8)
    for left, right in (noise, 0 * noise, noise[:, :32, :32], (SAMPLE[0], SAMPLE[1][::-1])):
        assert judge(left, right)[0].alignment is None


def test_a_pattern_that_repeats_both_ways_raises_no_alarm(judge):
    tiles = np.tile(np.random.default_rng(0).integers(0, 256, (24, 24), np.uint8), (20, 30))
    assert judge(tiles, np.roll(tiles, -20, 1))[1] == []
