"""The node around a fake TensorRT."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rigs import calibrated_plane

from gwcnet_ros import StereoMatcher
from gwcnet_ros.ros.harness.listener import float_pixels


def process(robot, cache, setup):
    code = (
        f"import sys; sys.path = {sys.path}; import fake_gpu; sys.modules.update(fake_gpu.as_modules());"
        f"trt = sys.modules['tensorrt']; {setup}; from gwcnet_ros.cli.main import main; sys.exit(main())"
    )
    arguments = ["node", "--ros-args", "-r", f"__ns:={robot.namespace}", "-p", f"engine_cache:={cache}"]
    return subprocess.Popen([sys.executable, "-c", code, *arguments], stderr=subprocess.PIPE, text=True)


def test_it_builds_unasked_reports_progress_then_gives_depth_and_flags_nan(robot, trt):
    trt.build_seconds = 2.5
    robot.start_stereo(StereoMatcher())
    robot.play(calibrated_plane())
    status = robot.until_status("Building a TensorRT FP16 engine for 640x480")
    assert status.level == DiagnosticStatus.WARN
    listener = robot.listen(["disparity"])
    robot.until(lambda: listener.latest)
    assert np.median(float_pixels(listener.latest["disparity"].image)) == pytest.approx(25, abs=0.3)
    trt.spoil["fp16"] = np.nan
    assert robot.until_status("NaN").level == DiagnosticStatus.ERROR
    robot.until(lambda: (float_pixels(listener.latest["disparity"].image) == -1).all())


@pytest.mark.parametrize(
    "setup", ["trt.build_seconds = 600", "import time; trt.Builder = lambda logger: time.sleep(600)"]
)
def test_ctrl_c_ends_a_build_even_one_that_does_not_listen(robot, tmp_path, setup):
    robot.play(calibrated_plane())
    with process(robot, tmp_path, setup) as node:
        try:
            robot.until_status("Building")
            node.send_signal(signal.SIGINT)
            assert node.wait(10) == 0
        finally:
            node.kill()
    assert [path.suffix for path in tmp_path.iterdir()] == [".lock"]


def test_a_broken_gpu_ends_the_node_with_an_error(robot, tmp_path):
    robot.play(calibrated_plane())
    robot.listen(["disparity"])
    with process(robot, tmp_path, "trt.cuda.failing = ('cuEventSynchronize', 5)") as node:
        try:
            robot.until(lambda: node.poll() is not None)
        finally:
            node.kill()
        assert node.returncode == 1
        assert "error: CUDA's cuEventSynchronize failed" in node.stderr.read()
