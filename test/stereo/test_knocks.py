"""A right camera that turns in mid-run."""

import re
from functools import cache

import cv2
import numpy as np
import pytest
from in_bags import frames, write_bag
from rigs import LEFT, RIGHT
from rooms import Mount, box, floor, room, textured, wall

from gwcnet_ros import DepthSettings, StereoPipeline, StereoRig
from gwcnet_ros.cli.main import main
from gwcnet_ros.faults import FaultKind
from gwcnet_ros.rig.calibration import Calibration
from gwcnet_ros.rig.correction import Correction
from gwcnet_ros.rig.formats.base import CalibrationFile

MOUNT = Mount()
# Its raw images would be only a little different from the rectified ones.
LENSES = [
    Calibration.from_matrices(LEFT.size, "plumb_bob", LEFT.matrix[:, :3], [1e-3, 0, 0, 0, 0], np.eye(3), each.matrix)
    for each in (LEFT, RIGHT)
]
AS_FROM_A_DRIVER = StereoRig(CalibrationFile.of(*LENSES), False)
ROOM = room(*box(1.5, 0.5, (0.3, 0.3, 0.9), textured(3)), *box(2.5, -0.9, (0.3, 0.6, 1.2), textured(4)))


@cache
def view(number):
    return MOUNT.moved(x=0.03 * number, yaw=2.0 * number).look(ROOM, noise=0)


def turned(image, degrees):
    k = LEFT.matrix[:, :3]
    warp = k @ cv2.Rodrigues(np.radians(degrees))[0] @ np.linalg.inv(k)
    return cv2.warpPerspective(image, warp, LEFT.size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def play(pipeline, change, count, views=view, rig=MOUNT.rig):
    rng = np.random.default_rng(count)
    for number in range(count):
        seen = views(number % 5)
        pair = (each + rng.normal(0, 1.5, each.shape) for each in (seen.left, change(seen.right)))
        yield pipeline(*(each.round().clip(0, 255).astype(np.uint8) for each in pair), rig), seen


def bias(frame, seen):
    """Of the disparity, as degrees of yaw."""
    return np.degrees(np.nanmedian(50 / frame.depth - 50 / seen.depth) / LEFT.fx)


@pytest.mark.parametrize("degrees", [(0.3, 0, 0), (-1, 0, 0), (0, 0.3, 0), (0, -1, 0), (0, 0, 1), (0.6, 0.6, -0.6)])
def test_a_knock_is_measured_and_corrected_within_30_frames(matcher, degrees):
    pipeline = StereoPipeline(matcher)
    assert not any(frame.faults for frame, _ in play(pipeline, np.copy, 9))
    played = list(play(pipeline, lambda image: turned(image, degrees), 16))
    if abs(degrees[0]) >= 0.3:  # over 2 px
        assert played[0][0].withholds("depth")
    frame, seen = played[-1]
    assert [fault.kind for fault in frame.faults] == [FaultKind.CORRECTED]
    assert np.degrees(-pipeline.tracker.correction.angles) == pytest.approx(degrees, abs=0.08)
    assert abs(bias(frame, seen)) < 0.1
    assert frame.valid_share > 0.8


@pytest.mark.parametrize("rig", [MOUNT.rig, AS_FROM_A_DRIVER], ids=["only rectified", "with a raw model"])
def test_a_camera_that_springs_back_is_left_alone_again(matcher, rig):
    pipeline = StereoPipeline(matcher)
    *_, (knocked, _) = play(pipeline, lambda image: turned(image, (0.5, 0, 0)), 9, rig=rig)
    assert knocked.faults[0].kind is FaultKind.CORRECTED
    assert list(play(pipeline, np.copy, 14, rig=rig))[-1][0].faults == ()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda image: turned(image, (2.6, 0, 0)), "too far to correct"),
        (lambda image: turned(image, (0, -2.6, 0)), "too far to correct"),
        (lambda image: cv2.resize(image[10:-10], LEFT.size), "rows typically differ"),
    ],
    ids=["pitch", "yaw", "no rotation"],
)
def test_what_cannot_be_corrected_withholds_depth(matcher, change, cause):
    frame, _ = list(play(StereoPipeline(matcher), change, 12))[-1]
    assert cause in str(frame.withholds("depth"))


@pytest.mark.parametrize(
    "paint", [140, lambda u, v: 128 + 60 * np.sin(40 * u) * np.sin(40 * v)], ids=["blank", "repeating"]
)
def test_a_sound_rig_is_left_alone_where_little_can_be_matched(matcher, paint):
    views = cache(lambda number: MOUNT.moved(yaw=3.0 * number).look([floor(paint), wall(paint=paint)], noise=0))
    pipeline = StereoPipeline(matcher)
    kinds = {fault.kind for frame, _ in play(pipeline, np.copy, 15, views) for fault in frame.faults}
    assert kinds <= {FaultKind.BLIND}


def test_the_correction_can_be_turned_off(matcher):
    pipeline = StereoPipeline(matcher, DepthSettings(self_correction=False))
    assert all(frame.withholds("depth") for frame, _ in play(pipeline, lambda image: turned(image, (0.5, 0, 0)), 9))


def test_check_reports_the_turn_of_a_bag_and_writes_files_that_mend_it(matcher, tmp_path, capsys):
    pairs = [(view(number).left, turned(view(number).right, (0.5, 0.4, 0))) for number in [*range(5)] * 3]
    bag = write_bag(
        tmp_path / "bag", (each for n, p in enumerate(pairs) for each in frames(p, 1, (LEFT, RIGHT), first=n))
    )
    assert main(["check", str(bag), "--write-calibration", str(tmp_path / "mended")]) == 0
    assert re.search(r"turned by -0\.(49|5)\d* degrees of pitch", capsys.readouterr().out)
    frame = StereoPipeline(matcher)(*pairs[0], StereoRig.from_files(tmp_path / "mended", rectify=True))
    assert (frame.faults, bias(frame, view(0))) == ((), pytest.approx(0, abs=0.1))


def test_yaw_that_a_calibration_has_made_up_for_is_no_knock_but_a_change_from_it_is():
    rng, correction = np.random.default_rng(0), Correction()

    def settle(yaw):
        for _ in range(12):
            x, y = rng.uniform(-0.45, 0.45, (2, 80))
            down = 500 * x * y * (np.radians(yaw) - correction.angles[1]) + rng.normal(0, 0.15, 80)
            left = 500 * np.c_[x, y] + (320, 240)
            correction.update(np.c_[left, left - np.c_[rng.uniform(5, 40, 80), down]], LEFT, 0.0, with_yaw=True)
        return np.degrees(correction.angles[1])

    assert (settle(0.35), settle(0.85)) == (0, pytest.approx(0.5, abs=0.08))
