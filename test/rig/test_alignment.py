from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import LEFT, RIGHT, plane, texture
from rooms import Mount, floor, panel, wall

from gwcnet_ros import FaultKind, GwcNetError, StereoPipeline, StereoRig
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


def test_the_demo_pair_exchanged_is_swapped_although_its_principal_points_differ(judge):
    left, right, cameras, _ = sample_pair()
    rig = StereoRig.from_cameras(*cameras)
    assert (judge(left, right, rig)[1], judge(right, left, rig)[1]) == ([], [FaultKind.SWAPPED])


def test_each_pair_is_judged_by_its_own_rows_and_withheld_depth_raises(matcher):
    pipeline, rig = StereoPipeline(matcher), StereoRig.from_cameras(LEFT, RIGHT)
    for seed, rows in enumerate([0, 0, 3, 0, -9, 0, 0, 2.4]):
        left, right = plane(surface=texture(480, 800, seed))
        frame = pipeline(left, moved(right, rows), rig)
        if not rows:
            assert (frame.faults, np.nanmedian(frame.depth)) == ((), pytest.approx(2, abs=0.02))
            continue
        for output in ("disparity", "depth", "cloud", "obstacles", "clearing"):
            with pytest.raises(GwcNetError, match=f"differ by {abs(rows):.1f} px"):
                getattr(frame, output)


@pytest.mark.parametrize("seed", range(12))
def test_blank_noisy_walls_never_look_like_a_knocked_rig(judge, seed):
    rng = np.random.default_rng(seed)
    boards = [panel(2.99, 8, -8, low, low + 0.06, 150) for low in (0, 0.9)]
    door = panel(2.98, *rng.uniform([0.2, -1], [1, 0]), 0, 2, 175)
    view = Mount(yaw=rng.uniform(-40, 40)).look([floor(120), wall(3, 190), *boards, door], noise=2, seed=seed)
    assert judge(view.left, view.right)[1] == []
