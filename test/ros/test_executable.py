"""The installed commands, in their own processes, over DDS."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from rigs import LEFT, RIGHT, calibrated_plane, plane

from gwcnet_ros import StereoMatcher
from gwcnet_ros.evaluation.sample import CalibratedPair
from gwcnet_ros.ros.harness.listener import float_pixels
from gwcnet_ros.streams.synchroniser import stamp_of

GWCNET = Path(sys.executable).with_name("gwcnet")
STEREO_NODE = Path(__file__).parents[2] / "scripts" / "stereo_node"


@contextmanager
def running(command, robot, *arguments, stop=signal.SIGINT):
    with subprocess.Popen([*command, "--ros-args", "-r", f"__ns:={robot.namespace}", *arguments]) as process:
        try:
            yield
            process.send_signal(stop)
            assert process.wait(10) == 0
        finally:
            process.kill()


def test_every_field_of_every_output(robot, tmp_path):
    # As on a robot whose cv_bridge was built for another NumPy.
    (tmp_path / "cv_bridge.py").write_text("import os; os.abort()")
    pair, listener = (
        calibrated_plane(),
        robot.listen(
            ["disparity", "depth/image_rect", "depth/camera_info", "points2", "confidence", "disparity_color"]
        ),
    )
    pair.left[290, 420] = (200, 120, 40)
    with running(["env", f"PYTHONPATH={tmp_path}:{':'.join(sys.path)}", GWCNET, "node"], robot):
        player = robot.play(pair, rate=2)
        robot.until(lambda: listener.has_everything)
        robot.camera_timer.cancel()
        player.publish()
        stamp = stamp_of(player.images[0])
        robot.until(lambda: {stamp_of(message) for message in listener.latest.values()} == {stamp})
    out = listener.latest
    assert {message.header.frame_id for message in out.values()} == {player.images[0].header.frame_id}

    disparity, window = out["disparity"], out["disparity"].valid_window
    assert disparity.image.header == disparity.header
    assert (disparity.f, disparity.t, disparity.delta_d) == (500, pytest.approx(0.1), 1 / 16)
    assert (disparity.min_disparity, disparity.max_disparity) == (0, 192)
    assert (window.x_offset, window.y_offset, window.width, window.height) == (0, 0, 640, 480)
    for image in (disparity.image, out["depth/image_rect"], out["confidence"]):
        assert (image.encoding, image.height, image.width, image.step, image.is_bigendian) == (
            "32FC1",
            480,
            640,
            2560,
            0,
        )
    pixels, depth = float_pixels(disparity.image), float_pixels(out["depth/image_rect"])
    valid = pixels != -1
    assert valid[:, 32:].mean() > 0.95
    assert not valid[:, :24].any()
    assert np.median(pixels[valid]) == pytest.approx(25, abs=0.25)
    np.testing.assert_allclose(depth, np.where(valid, 50 / pixels, np.nan), rtol=1e-6)
    assert float_pixels(out["confidence"])[valid].min() >= 0.5

    info = out["depth/camera_info"]
    assert (info.width, info.height, info.binning_x, info.roi.width, list(info.d)) == (640, 480, 0, 0, [0] * 5)
    assert list(info.p) == [500, 0, 320, 0, 0, 500, 240, 0, 0, 0, 1, 0]
    assert (list(info.k), list(info.r)) == ([500, 0, 320, 0, 500, 240, 0, 0, 1], [1, 0, 0, 0, 1, 0, 0, 0, 1])

    cloud, points = out["points2"], float_pixels(out["points2"])
    layout = [(field.name, field.offset, field.datatype, field.count) for field in cloud.fields]
    assert layout == [("x", 0, 7, 1), ("y", 4, 7, 1), ("z", 8, 7, 1), ("rgb", 12, 7, 1)]
    assert (cloud.point_step, cloud.row_step, len(cloud.data)) == (16, 10240, 4_915_200)
    assert not cloud.is_dense
    assert not cloud.is_bigendian
    assert points[290, 420, :3] == pytest.approx((0.4, 0.2, 2.0), rel=0.04)
    assert points.view(np.uint32)[290, 420, 3] == 0x00C87828
    assert np.isnan(points[~valid][:, :3]).all()

    view = out["disparity_color"]
    assert (view.encoding, view.step) == ("rgb8", 1920)
    np.testing.assert_array_equal(np.frombuffer(view.data, np.uint8).reshape(480, 640, 3).any(axis=2), valid)


def test_the_ros2_run_executable_takes_a_parameter_file_and_the_authors_checkpoint(robot, tmp_path, authors_checkpoint):
    settings = {"model": str(authors_checkpoint), "disparity_range": 32, "align_corners": True, "min_confidence": 0}
    (tmp_path / "p.yaml").write_text(f"/**:\n  ros__parameters: {settings}\n")
    views, listener = plane(9, 80, 60), robot.listen(["disparity"])
    with running([sys.executable, STEREO_NODE], robot, "--params-file", tmp_path / "p.yaml", stop=signal.SIGTERM):
        robot.play(CalibratedPair(*views, (LEFT.resized(80, 60), RIGHT.resized(80, 60)), None), rate=2)
        robot.until(lambda: listener.latest)
    expected = StereoMatcher(**settings)(*views)
    assert expected.valid.any()
    published = float_pixels(listener.latest["disparity"].image)
    np.testing.assert_allclose(published, np.where(expected.valid, expected.disparity, -1), atol=0.01)


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [("model:=missing", "No model 'missing'"), ("disparity_range:=5", "from 16 to 1024"), ("oops", "oops")],
)
def test_a_node_that_cannot_start_gives_one_error(parameter, cause):
    run = subprocess.run([GWCNET, "node", "--ros-args", "-p", parameter], capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert re.search(f"^error: .*{cause}", run.stderr, re.MULTILINE)
    assert "Traceback" not in run.stderr


def test_the_demo_reports_a_good_result_and_writes_it(tmp_path):
    run = subprocess.run([GWCNET, "demo", "--seconds", "1"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    assert float(re.search(r"valid +([\d.]+)%", run.stdout)[1]) > 75
    assert float(re.search(r"error +([\d.]+) px", run.stdout)[1]) < 0.8
    assert cv2.imread(str(tmp_path / "gwcnet_demo/disparity.png")).shape == (500, 1482, 3)
    body = (tmp_path / "gwcnet_demo/cloud.ply").read_bytes().split(b"end_header\n")[1]
    vertices = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3)])
    assert np.median(vertices["xyz"][:, 2]) == pytest.approx(2.6, abs=0.3)
    assert vertices["rgb"].mean(axis=0).argmax() == 0  # the motorcycle is red
