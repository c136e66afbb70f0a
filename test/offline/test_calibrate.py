import re
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from in_bags import frames, write_bag
from lenses import FISHEYE, LEFT_LENS, RIGHT_LENS, pose, wall_views
from on_disk import write

from gwcnet_ros import StereoPipeline, StereoRig
from gwcnet_ros.cli.main import main

SQUARE, TEXELS = 0.05, 48
PINHOLES, FISHEYES = (LEFT_LENS, RIGHT_LENS), (FISHEYE, replace(FISHEYE, turn=(0.4, 0.5, 0), place=(0.064, 0, 0)))
CHECKERBOARD = ["--board", "8x6", "--square", str(SQUARE)]
CHARUCO = ["--charuco", "9x7", "--square", str(SQUARE), "--marker", str(0.75 * SQUARE)]
needs_charuco = pytest.mark.skipif(
    not hasattr(getattr(cv2, "aruco", None), "CharucoDetector"), reason="needs OpenCV 4.8"
)


@cache
def board(charuco):
    squares = np.kron(np.indices((7, 9)).sum(axis=0) % 2, np.full((TEXELS, TEXELS), 255)).astype(np.uint8)
    if charuco:
        dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100)
        squares = cv2.aruco.CharucoBoard((9, 7), 1, 0.75, dictionary).generateImage(squares.shape[::-1])
    return cv2.GaussianBlur(np.pad(squares, TEXELS // 2, constant_values=255), (0, 0), 1.1) // 4 * 3 + 20


def placings(cameras, count=15, spread=1.0, tilt=25):
    """All over the image, near and far, and tilted."""
    rng, wide = np.random.default_rng(1), cameras[0].fisheye
    for number in range(count):
        x, y = (np.array(divmod(number % 9, 3)) - 1) * spread * ((0.9, 0.9) if wide else (0.26, 0.21))
        distance = (0.4 if wide else 0.95) * (1 if number < 9 else 0.8)
        facing = np.degrees([-np.arctan(y), np.arctan(x), 0]) * wide
        turn = facing + rng.uniform(-1, 1, 3) * (tilt, tilt, 8)
        near = 0.4 if number >= 9 else 1
        yield pose(turn, (near * x * distance + 0.04, near * y * distance, distance))


def photographs(cameras, places, charuco=False):
    rng = np.random.default_rng(0)
    for placing in places:
        views = (camera.photograph(board(charuco), SQUARE / TEXELS, placing) for camera in cameras)
        yield [(view + rng.normal(0, 1.5, view.shape)).clip(0, 255).astype(np.uint8) for view in views]


@pytest.fixture
def calibrate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(pairs, flags=CHECKERBOARD, inputs=("left", "right")):
        for number, views in enumerate(pairs):
            for side, view in zip(("left", "right"), views, strict=True):
                write(tmp_path / side / f"{number:02}.png", view)
        return main(["calibrate", *inputs, "--out", "out", *flags]), "".join(capsys.readouterr())

    return run


def assert_calibrated(cameras, result):
    code, text = result
    assert code == 0, text
    rig = StereoRig.from_files("out", rectify=True).nominal
    assert rig.baseline == pytest.approx(np.linalg.norm(cameras[1].place), rel=0.005)
    for source, camera in zip(rig.sources, cameras, strict=True):
        assert source.lens.camera.fx == pytest.approx(camera.intrinsics[0], rel=0.005)
        assert source.lens.is_fisheye == camera.fisheye
    assert float(re.search(r"rows differ by (\S+) px", text)[1]) < 0.15


@pytest.mark.parametrize(
    ("cameras", "flags"),
    [
        (PINHOLES, CHECKERBOARD),
        (FISHEYES, CHECKERBOARD),
        pytest.param(PINHOLES, CHARUCO, marks=needs_charuco),
        ((LEFT_LENS, replace(RIGHT_LENS, turn=(0, 0, 180))), CHECKERBOARD),
    ],
    ids=["pinhole", "fisheye", "charuco", "one upside down"],
)
def test_boards_give_a_calibration_that_gives_true_depth(calibrate, matcher, cameras, flags):
    assert_calibrated(cameras, calibrate(photographs(cameras, placings(cameras), flags is CHARUCO), flags))
    frame = StereoPipeline(matcher)(*wall_views(cameras), StereoRig.from_files("out"))
    assert (np.nanmedian(frame.depth), frame.faults) == (pytest.approx(2, rel=0.02), ())
    assert frame.alignment.misfit < 0.15
    assert cv2.imread("out/rectified.png").shape == (cameras[0].size[1], 2 * cameras[0].size[0], 3)


def test_a_board_on_its_side_is_numbered_alike_and_one_that_moved_is_dropped(calibrate):
    places = [*placings(PINHOLES), *(pose((10, 0, roll), (0.04, 0, 0.9 + roll / 900)) for roll in (-90, 0.4, 90.4))]
    pairs = list(photographs(PINHOLES, places))
    pairs[4][1] = np.roll(pairs[4][1], 4, axis=0)
    result = calibrate(pairs)
    assert_calibrated(PINHOLES, result)
    assert "1 more were dropped" in result[1]


def test_a_side_by_side_video_and_a_bag_serve_too(calibrate, tmp_path):
    pairs = list(photographs(PINHOLES, placings(PINHOLES)))
    video = cv2.VideoWriter("board.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, (1280, 480), False)
    for views in pairs:
        for _ in range(3):
            video.write(np.hstack(views))
    video.release()
    assert_calibrated(PINHOLES, calibrate([], inputs=["board.avi"]))
    (tmp_path / "out").rename(tmp_path / "first")
    records = (each for n, views in enumerate(pairs) for each in frames(views, 1, (), image="image_raw", first=n))
    assert_calibrated(PINHOLES, calibrate([], inputs=[str(write_bag(tmp_path / "bag", records))]))


def test_the_parts_that_the_board_never_covered_are_named(calibrate):
    places = [each for each in placings(PINHOLES, 22) if each[0, 3] > -0.1]
    code, text = calibrate(photographs(PINHOLES, places))
    assert code == 0
    assert re.search("never covered the left image's top left.*Verdict: usable", text, re.DOTALL)


@pytest.mark.parametrize(
    ("places", "flags", "cause"),
    [
        (list(placings(PINHOLES, 5)), CHECKERBOARD, "Too few views: 5 pairs"),
        (list(placings(PINHOLES, 1)) * 12, CHECKERBOARD, "12 pairs give 1 that differ"),
        (list(placings(PINHOLES, tilt=1)), CHECKERBOARD, "too alike"),
        (list(placings(PINHOLES, 2)), ["--board", "9x7", "--square", "0.05"], "a board of 8x6 inner corners"),
        ([], ["--board", "8x6"], "Give --square"),
        ([], ["--board", "8x6", "--square", "50"], "from 0 to 0.5"),
    ],
)
def test_what_cannot_give_a_true_calibration_is_refused(calibrate, tmp_path, places, flags, cause):
    code, text = calibrate(photographs(PINHOLES, places), flags)
    assert code != 0
    assert cause in text
    assert not (tmp_path / "out").exists()
