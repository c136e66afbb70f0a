"""The installed launch files, under the real `ros2 launch`."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from rigs import calibrated_plane

from gwcnet_ros.evaluation.sample import BASELINE, FOCAL, RIGHT_CX_OFFSET, sample_pair
from gwcnet_ros.ros.harness.listener import float_pixels

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs a ROS 2 distribution, which has `ros2 launch`")


def launched(file, robot, *arguments):
    return running(["ros2", "launch", "gwcnet_ros", file, f"namespace:={robot.namespace}", *arguments])


@contextmanager
def running(command):
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == 0


def test_the_demo_gives_the_sample_pairs_true_depth(robot):
    listener = robot.listen(["depth/image_rect"])
    with launched("stereo.launch.py", robot, "demo:=true", "disparity_range:=96"):
        robot.until(lambda: listener.has_everything)
    ratio = float_pixels(listener.latest["depth/image_rect"]) * (sample_pair().truth + RIGHT_CX_OFFSET) / FOCAL
    known = ratio[np.isfinite(ratio)]
    assert known.size > 0.7 * ratio.size
    assert np.mean(np.abs(known / BASELINE - 1) < 0.03) > 0.95


def test_it_stands_in_for_stereo_image_proc(robot):
    robot.play(calibrated_plane())
    listener = robot.listen(["disparity"])
    with launched("stereo_image_proc.launch.py", robot, "launch_image_proc:=false", "uniqueness_ratio:=10.0"):
        robot.until(lambda: listener.has_everything)
    assert np.median(float_pixels(listener.latest["disparity"].image)) == pytest.approx(25, abs=0.2)


PARENT = """
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction

def generate_launch_description():
    ours = get_package_share_directory("gwcnet_ros") + "/launch/{file}"
    def report(context):
        open("{report}", "w").write(" ".join(sorted(context.launch_configurations)))
    return LaunchDescription([
        DeclareLaunchArgument("model", default_value="robot.urdf"),
        DeclareLaunchArgument("autostart", default_value="false"),
        IncludeLaunchDescription(ours, launch_arguments=[("namespace", "{namespace}"), ("rectify", "false")]),
        OpaqueFunction(function=report),
    ])
"""


@pytest.mark.parametrize("file", ["stereo.launch.py", "stereo_image_proc.launch.py"])
def test_arguments_leak_neither_into_nor_out_of_an_include(robot, tmp_path, file):
    parent, report = tmp_path / "parent.launch.py", tmp_path / "report"
    parent.write_text(PARENT.format(file=file, report=report, namespace=robot.namespace))
    robot.play(calibrated_plane())
    listener = robot.listen(["disparity"])
    with running(["ros2", "launch", str(parent)]):
        robot.until(lambda: listener.has_everything)
    assert report.read_text() == "autostart model namespace rectify"


def test_each_rig_gets_its_own_node_and_parameters(robot, tmp_path):
    (tmp_path / "p.yaml").write_text(f"{robot.namespace}/stereo_node: {{ros__parameters: {{baseline: 0.2}}}}")
    robot.play(calibrated_plane())
    listener = robot.listen(["depth/image_rect"])
    arguments = f"rigs:=other,{robot.namespace}", f"params_file:={tmp_path / 'p.yaml'}"
    with running(["ros2", "launch", "gwcnet_ros", "rigs.launch.py", *arguments]):
        robot.until(
            lambda: listener.has_everything and ("stereo_node", "/other") in robot.node.get_node_names_and_namespaces()
        )
    assert np.nanmedian(float_pixels(listener.latest["depth/image_rect"])) == pytest.approx(4, abs=0.05)
