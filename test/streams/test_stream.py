from dataclasses import replace

import numpy as np
import pytest
from rigs import LEFT, RIGHT, image_message, known_matcher, plane, rgb
from streaming import floats, run


def test_the_principal_point_gap_is_subtracted_once(matcher):
    images, cameras = list(map(image_message, plane(35))), (LEFT, replace(RIGHT, cx=310))
    for used, tolerance in ((known_matcher(35), 0.001), (matcher, 0.03)):
        out, _ = run(used, images, cameras)
        assert np.median(floats(out["disparity"]["image"].fields)) == pytest.approx(25, abs=12.5 * tolerance)
        assert np.nanmedian(floats(out["depth/image_rect"])) == pytest.approx(2, abs=tolerance)
        assert np.nanmedian(floats(out["points2"])[..., 2]) == pytest.approx(2, abs=tolerance)
        assert (out["disparity"]["min_disparity"], out["disparity"]["max_disparity"]) == (0, 182)


def test_padded_rows_give_the_same_output(matcher):
    tight, padded = (run(matcher, [image_message(view, padding=padding) for view in plane()])[0] for padding in (0, 64))
    np.testing.assert_array_equal(padded["points2"]["data"], tight["points2"]["data"])
    assert np.nanmedian(floats(padded["depth/image_rect"])) == pytest.approx(2, abs=0.03)


def test_an_odd_size_comes_out_as_it_went_in(matcher):
    cameras = [replace(camera, width=641, height=479) for camera in (LEFT, RIGHT)]
    out, _ = run(matcher, list(map(image_message, plane(25, 641, 479))), cameras)
    assert floats(out["points2"]).shape == (479, 641, 4)
    assert np.nanmedian(floats(out["depth/image_rect"])) == pytest.approx(2, abs=0.03)


def test_points_are_in_the_left_optical_frame():
    left, right = plane()
    out, outcome = run(known_matcher(), [image_message(left), image_message(right, frame_id="right_optical")])
    assert floats(out["points2"])[290, 420, :3] == pytest.approx((0.4, 0.2, 2.0), abs=0.001)
    assert {fields["header"].fields["frame_id"] for fields in out.values()} == {"left_optical"}
    assert outcome.errors == outcome.warnings == []


def test_a_simulator_gets_depth_from_the_overrides():
    out, _ = run(known_matcher(), cameras=(LEFT, LEFT), baseline=0.1, frame_id="cam_optical")
    assert floats(out["depth/image_rect"])[9, 99] == pytest.approx(2)
    assert out["points2"]["header"].fields["frame_id"] == "cam_optical"


@pytest.mark.parametrize(("cameras", "cause"), [((LEFT, LEFT), "`baseline`"), ((LEFT,), "right/camera_info")])
def test_a_bad_calibration_withholds_everything_metric(cameras, cause):
    out, outcome = run(known_matcher(), cameras=cameras)
    assert out.keys() == {"confidence", "disparity_color", "preview/disparity_color/compressed"}
    assert cause in outcome.errors[0]


@pytest.mark.parametrize(
    ("seconds", "height", "bits", "warnings"),
    [(1.0, 480, 0x00C87828, 0), (0.9, 480, 0x00070707, 0), (1.0, 240, 0x00070707, 1)],
)
def test_the_cloud_takes_the_colour_image_of_the_same_stamp_and_view(seconds, height, bits, warnings):
    colour = image_message(np.full((height, 640, 3), (40, 120, 200), np.uint8), "bgr8", seconds=seconds)
    out, outcome = run(known_matcher(), [image_message(np.full((480, 640), 7, np.uint8))] * 2, colour=colour)
    assert (floats(out["points2"]).view(np.uint32)[..., 3] == bits).all()
    assert len(outcome.warnings) == warnings


def test_a_colour_image_from_another_frame_is_not_used():
    colour = image_message(np.full((480, 640, 3), 99, np.uint8), frame_id="rgb_optical")
    out, outcome = run(known_matcher(), colour=colour)
    np.testing.assert_array_equal(floats(out["points2"]).view(np.uint32)[..., 3] & 255, plane()[0])
    assert "'rgb_optical', not 'left_optical'" in outcome.warnings[0]


def test_a_cloud_without_colour_has_12_byte_points():
    cloud = run(known_matcher(), [image_message(rgb(view)) for view in plane()], use_color=False)[0]["points2"]
    assert (cloud["point_step"], cloud["row_step"], len(cloud["fields"]), len(cloud["data"])) == (12, 7680, 3, 3686400)


def test_only_what_is_asked_for_is_computed():
    out, outcome = run(known_matcher(), topics=["disparity"])
    assert list(out) == ["disparity"]
    assert not {"depth", "cloud", "disparity_color", "obstacles", "clearing"} & vars(outcome.frame).keys()


def test_nan_from_the_back_end_is_published_as_invalid_with_an_error():
    out, outcome = run(known_matcher(np.nan))
    assert (floats(out["disparity"]["image"].fields) == -1).all()
    assert "NaN" in outcome.errors[0]


@pytest.mark.parametrize(
    ("disparity", "limits", "millimetres"),
    [(25, {}, 2000), (30, {}, 1667), (0.77, {}, 64935), (0.7, {}, 0), (0, {}, 0), (25, {"min_depth": 3}, 0)],
)
def test_raw_depth_is_in_millimetres_and_zero_without_a_value(disparity, limits, millimetres):
    fields = run(known_matcher(disparity), topics=["depth/image_rect_raw"], **limits)[0]["depth/image_rect_raw"]
    depth = fields["data"].view(np.uint16).reshape(480, 640)
    assert (fields["encoding"], fields["step"], depth[9, 99]) == ("16UC1", 1280, millimetres)
    assert disparity < 1 or depth[9, 0] == 0
