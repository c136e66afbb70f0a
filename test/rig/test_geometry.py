from dataclasses import replace
from math import floor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import LEFT, RIGHT, info_message, known_matcher, plane

from gwcnet_ros import Camera, DepthSettings, StereoPipeline, StereoRig
from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration


@pytest.mark.parametrize(("left_tx", "right_tx", "warns"), [(0, -50, 0), (50, 0, 0), (-50, 0, 0), (0, 50, 1)])
def test_the_baseline_is_found_wherever_the_driver_puts_it(left_tx, right_tx, warns):
    rig = StereoRig.from_cameras(replace(LEFT, tx=left_tx), replace(RIGHT, tx=right_tx))
    pipeline = StereoPipeline(known_matcher())
    first, second = (pipeline(*plane(), rig) for _ in range(2))
    assert (first.depth[9, 99], rig.left.tx, len(first.faults), second.faults) == (pytest.approx(2), 0, warns, ())


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [
        (LEFT, LEFT, "same P.*`baseline`"),
        (RIGHT, RIGHT, "same P.*`baseline`"),
        (Camera(640, 480, 0, 0, 0, 0), RIGHT, "not calibrated.*`baseline`"),
        (LEFT, replace(RIGHT, tx=float("nan")), "right CameraInfo"),
        (LEFT, replace(RIGHT, tx=-50000), "100 m.*millimetres"),
        (replace(LEFT, fx=1e-30), RIGHT, "focal length is 1e-30 px"),
        (replace(LEFT, fx=3.6, fy=3.6), RIGHT, "in pixels"),
        (LEFT, replace(RIGHT, fy=1e300), "right camera's focal length"),
        (LEFT, RIGHT.resized(1280, 960), "not of one rectified pair"),
        (LEFT, replace(RIGHT, fx=520), "not of one rectified pair"),
    ],
)
def test_a_calibration_that_would_give_wrong_depth_is_refused(left, right, cause):
    with pytest.raises(InputError, match=cause):
        StereoRig.from_cameras(left, right)


def test_the_baseline_setting_stands_in_for_a_missing_one():
    assert StereoRig.from_cameras(LEFT, LEFT, baseline=0.07).baseline == 0.07


def test_the_region_of_interest_is_applied_before_binning():
    camera = Calibration.from_info(info_message(RIGHT, binning=2, roi=(100, 40, 400, 300))).rectified
    assert camera == Camera(200, 150, 250, 250, 110, 100, -25)


def test_a_calibration_of_another_size_is_scaled_with_a_warning_or_refused():
    rig = StereoRig.from_cameras(LEFT, replace(RIGHT, cx=310))
    (half,) = rig.readings((320, 240), (320, 240))
    assert (half.left, half.baseline, half.cx_gap) == (Camera(320, 240, 250, 250, 160, 120), 0.1, 5)
    assert "320x240" in half.doubts[0]
    with pytest.raises(InputError, match="aspect ratio"):
        rig.readings((1280, 720), (1280, 720))


@given(
    fx=st.floats(100, 2000),
    aspect=st.floats(0.8, 1.25),
    baseline=st.floats(0.01, 1),
    disparity=st.floats(11, 45),
    gap=st.floats(-10, 10),
    centre=st.tuples(st.floats(0, 64), st.floats(0, 48)),
)
def test_a_point_projects_back_onto_both_of_its_pixels(fx, aspect, baseline, disparity, gap, centre):
    left = Camera(64, 48, fx, fx * aspect, *centre)
    right = replace(left, cx=left.cx - gap, tx=-fx * baseline)
    image = np.zeros((48, 64), np.uint8)
    pipeline = StereoPipeline(
        known_matcher(disparity - min(floor(gap), 0) * (gap < -0.5)), DepthSettings(use_color=False)
    )
    x, y, z = map(float, pipeline(image, image, StereoRig.from_cameras(left, right)).cloud[7, 60])
    projected = (fx * x / z + left.cx, left.fy * y / z + left.cy, (fx * x + right.tx) / z + right.cx)
    assert projected == pytest.approx((60, 7, 60 - disparity), abs=1e-3)
