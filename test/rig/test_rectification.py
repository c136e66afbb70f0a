"""Rigs of every shape, before a wall that is 2 m ahead of the left camera."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from lenses import FISHEYE, LEFT_LENS, RIGHT_LENS, RawCamera, wall_views
from rigs import LEFT, RIGHT, info_message, plane
from streaming import median_depth, run

from gwcnet_ros import StereoPipeline, StereoRig
from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration, floats, square
from gwcnet_ros.rig.formats import CalibrationFile
from gwcnet_ros.rig.formats.ros import camera_files
from gwcnet_ros.rig.lens import Lens

RIGS = {
    "ordinary": (LEFT_LENS, RIGHT_LENS),
    "fisheyes": (FISHEYE, replace(FISHEYE, turn=(0.3, 0.2, -0.1), place=(0.064, 0, 0))),
    "a tilted baseline": (LEFT_LENS, replace(RIGHT_LENS, place=(0.09, 0.04, 0.01))),
    "toed in": (LEFT_LENS, replace(RIGHT_LENS, turn=(0, -8, 0))),
    "in the other order": (LEFT_LENS, replace(RIGHT_LENS, place=(-0.1, 0, 0))),
    "one upside down": (LEFT_LENS, replace(RIGHT_LENS, turn=(0, 0, 179))),
    "one below the other": (LEFT_LENS, replace(RIGHT_LENS, place=(0.002, 0.1, 0))),
    "one above the other": (LEFT_LENS, replace(RIGHT_LENS, place=(0, -0.1, 0))),
    "unequal": (LEFT_LENS, replace(RIGHT_LENS, size=(800, 520), intrinsics=(570.0, 570.0, 405.0, 255.0))),
    "a pinhole and a fisheye": (LEFT_LENS, replace(FISHEYE, place=(0.1, 0, 0))),
}


def chain_file(folder, left, right):
    chain = {"cam0": left.as_kalibr, "cam1": right.as_kalibr | {"T_cn_cnm1": right.from_left.tolist()}}
    (folder / "chain.yaml").write_text(yaml.safe_dump(chain))
    return folder / "chain.yaml"


@pytest.mark.parametrize("name", RIGS)
def test_the_wall_is_flat_and_in_its_place_in_the_left_cameras_frame(matcher, tmp_path, name):
    cameras = RIGS[name]
    frame = StereoPipeline(matcher)(*wall_views(cameras), StereoRig.from_files(chain_file(tmp_path, *cameras)))
    assert frame.faults == ()
    assert np.nanpercentile(frame.cloud[..., 2], [5, 50, 95]) == pytest.approx(2, rel=0.04)
    assert np.nanmedian(frame.cloud[..., 2]) == pytest.approx(2, rel=0.012)
    assert np.isfinite(frame.depth).mean() > 0.65
    assert frame.rig.left.fx == pytest.approx(cameras[0].intrinsics[0], rel=0.16)


@pytest.mark.parametrize("name", ["a tilted baseline", "one above the other", "in the other order"])
def test_camera_info_projects_the_cloud_back_onto_its_pixels(matcher, tmp_path, name):
    file = str(chain_file(tmp_path, *RIGS[name]))
    out, _ = run(matcher, wall_views(RIGS[name]), (), calibration=file, rectify=True)
    info, cloud = out["depth/camera_info"], out["points2"]["data"].view(np.float32).reshape(480, 640, 4)
    seen = np.reshape(info["p"], (3, 4))[:, :3] @ np.reshape(info["r"], (3, 3)) @ cloud[200, 300, :3]
    assert seen[:2] / seen[2] == pytest.approx((300, 200), abs=0.01)


def test_rectified_images_are_told_from_raw_ones(matcher, tmp_path):
    raw = wall_views(RIGS["ordinary"])
    views = StereoPipeline(matcher).rectify(*raw, StereoRig.from_files(chain_file(tmp_path, *RIGS["ordinary"])))
    for name, content in camera_files(views.rig).items():
        (tmp_path / name).write_bytes(content)
    for pair, is_raw in ((raw, True), ((views.left, views.right), False)):
        frame = StereoPipeline(matcher)(*pair, StereoRig.from_files(tmp_path))
        assert np.nanmedian(frame.depth) == pytest.approx(2, rel=0.01)
        pipeline, mistaken = StereoPipeline(matcher), StereoRig.from_files(tmp_path, rectify=not is_raw)
        assert "`rectify`" in str(pipeline(*pair, mistaken).withholds("depth"))
    with pytest.raises(InputError, match="raw images only"):
        StereoRig.from_files(tmp_path / "chain.yaml", rectify=False)


def test_regions_of_interest_may_differ(matcher):
    left, right = plane()
    infos = info_message(LEFT, roi=(40, 20, 560, 400)), info_message(RIGHT, roi=(10, 32, 560, 400))
    out, outcome = run(matcher, (left[20:420, 40:600], right[32:432, 10:570]), infos)
    assert (median_depth(out), outcome.errors) == (pytest.approx(2, rel=0.01), [])


@pytest.mark.parametrize("gap", [-60, 200])
def test_the_search_starts_where_the_principal_points_put_infinity(matcher, gap):
    rig = StereoRig.from_cameras(LEFT, replace(RIGHT, cx=LEFT.cx - gap))
    frame = StereoPipeline(matcher)(*plane(25 + gap), rig)
    assert np.nanpercentile(frame.depth, [5, 95]) == pytest.approx(2, rel=0.03)


def test_a_fisheye_p_that_is_k_times_r_needs_the_baseline(matcher):
    cameras = RIGS["fisheyes"]
    rotations = cv2.stereoRectify(*[np.eye(3), None] * 2, (9, 9), *np.hsplit(cameras[1].from_left[:3], [3]))[:2]
    projections = [np.c_[FISHEYE.k @ r, [tx, 0, 0]] for r, tx in zip(rotations, (0, -6.7), strict=True)]
    file = CalibrationFile.of(
        *(
            Calibration.from_matrices(FISHEYE.size, "equidistant", FISHEYE.k, FISHEYE.distortion, r, p)
            for r, p in zip(rotations, projections, strict=True)
        )
    )
    with pytest.raises(InputError, match=r"K x R.*`baseline`"):
        StereoRig(file, True)
    frame = StereoPipeline(matcher)(*wall_views(cameras), StereoRig(file, True, 0.064))
    assert np.nanmedian(frame.depth) == pytest.approx(2, rel=0.015)


@given(
    turn=st.tuples(*[st.floats(-8, 8)] * 2, st.floats(-180, 180)),
    bearing=st.floats(0, 6.28),
    ahead=st.floats(-0.03, 0.03),
    point=st.tuples(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5), st.floats(1, 9)),
)
def test_any_pose_is_rectified_so_that_rows_agree_and_points_triangulate(turn, bearing, ahead, point):
    second = RawCamera(turn=turn, place=(0.1 * np.cos(bearing), 0.1 * np.sin(bearing), ahead))
    lens = Lens(LEFT, "plumb_bob", (-0.1, 0, 0, 0))
    pair = Calibration(lens, floats(np.eye(4))), Calibration(lens, floats(second.from_left))
    rig = StereoRig(CalibrationFile.of(*pair), True).nominal
    pixels = []
    for source, seen in zip(rig.sources, (point, (second.from_left @ [*point, 1])[:3]), strict=True):
        ray = rig.direction.matrix @ square(source.rotation) @ seen
        pixels.append((rig.direction.turn_camera(source.view).matrix[:, :3] @ ray / ray[2])[:2])
    assert pixels[0][1] == pytest.approx(pixels[1][1], abs=1e-3)
    depth = rig.depth_times_disparity / (pixels[0][0] - pixels[1][0] - rig.cx_gap)
    assert depth == pytest.approx((square(rig.rotation) @ point)[2], rel=1e-4)


@pytest.mark.parametrize(
    ("model", "distortion", "radius"),
    [  # of a ray at 45 degrees, by each model's published formula
        ("equidistant", (0.1, 0, 0, 0), np.pi / 4 * (1 + 0.1 * np.pi**2 / 16)),
        ("fov", (0.9,), np.arctan(2 * np.tan(0.45)) / 0.9),
        ("unified", (0.8, 0, 0, 0, 0), 1 / (1 + 0.8 * 2**0.5)),
        ("eucm", (0.6, 1.1), 1 / (0.6 * 2.1**0.5 + 0.4)),
        ("ds", (-0.2, 0.6), 1 / (0.6 * np.hypot(1, 1 - 0.2 * 2**0.5) + 0.4 * (1 - 0.2 * 2**0.5))),
        ("rational_polynomial", (0.2, 0, 0, 0, 0, 0.5, 0, 0), 1.2 / 1.5),
    ],
)
def test_each_lens_bends_rays_as_its_model_says(model, distortion, radius):
    lens = Lens(LEFT, model, distortion)
    assert np.ravel(lens.project(np.array([[1.0, 0, 1]]))) == pytest.approx((320 + 500 * radius, 240))


def test_a_polynomial_that_folds_back_shows_nothing_twice():
    lens = Lens(LEFT, "plumb_bob", (-0.4, 0, 0, 0))
    assert lens.sees(np.array([[0.5, 0, 1], [1.4, 0, 1]])).tolist() == [True, False]
