"""The launch files for other packages, and the simulated robot. CI has neither those packages nor Gazebo."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launch import plan
from gwcnet_ros.ros.launch.parameter_file import read_parameters
from gwcnet_ros.ros.launch.simulation import LEFT_CAMERA, STEREO_ARGUMENTS, nav2_parameters
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.streams.outputs import OUTPUTS

ROOT = Path(__file__).parents[3]
WORLD = ElementTree.parse(ROOT / "config/simulation/room.sdf")


@pytest.mark.parametrize(
    "path", ["launch/rtabmap.launch.yaml", "launch/octomap.launch.yaml", "config/simulation/room.rviz"]
)
def test_the_topics_that_are_read_exist(path):
    topics = re.findall(r"(?:/stereo|\(var stereo\))/([\w/]+)", (ROOT / path).read_text())
    assert topics
    assert set(topics) <= set(OUTPUTS)


@pytest.mark.parametrize(("threads", "each"), [("0", "3"), ("5", "2"), ("1", "1")])
def test_rigs_share_the_threads(monkeypatch, threads, each):
    monkeypatch.setattr(plan, "default_threads", lambda: 6)
    rigs = plan.plan_rigs({"rigs": "front, /rear", "threads": threads, "params_file": ""})
    assert [(rig["namespace"], rig["threads"]) for rig in rigs] == [("front", each), ("rear", each)]


@pytest.mark.parametrize("rigs", ["", "front,", "front,/front"])
def test_each_rig_needs_its_own_name(rigs):
    with pytest.raises(SettingError, match="different namespaces"):
        plan.plan_rigs({"rigs": rigs, "threads": "0", "params_file": ""})


def test_tf_and_the_node_describe_the_simulated_cameras():
    left, right = ([float(word) for word in sensor.findtext("pose").split()] for sensor in WORLD.iter("sensor"))
    assert left == [LEFT_CAMERA.get(name, 0) for name in ("x", "y", "z", "roll", "pitch", "yaw")]
    assert left[1] - right[1] == float(STEREO_ARGUMENTS["baseline"])
    (preset,) = plan.plan_launch(STEREO_ARGUMENTS, ROOT / "config").files
    settings = NodeSettings.from_values(read_parameters(preset, "/stereo/stereo_node"))
    read = [f"/stereo/{settings.image_topic(side)}" for side in ("left", "right")]
    assert [sensor.findtext("topic") for sensor in WORLD.iter("sensor")] == read
    bridged = {entry["topic_name"] for entry in yaml.safe_load((ROOT / "config/simulation/bridge.yaml").read_text())}
    assert {*read, f"/stereo/{settings.left_camera_info}", *(each.text for each in WORLD.iter("tf_topic"))} < bridged
    assert all((ROOT / "config/simulation" / image.text).is_file() for image in WORLD.iter("albedo_map"))


def test_nav2_keeps_its_own_settings_beside_ours(tmp_path):
    (tmp_path / "own.yaml").write_text("local_costmap: {local_costmap: {ros__parameters: {width: 3, plugins: [a]}}}")
    merged = nav2_parameters(tmp_path / "own.yaml", ROOT / "config")
    local = merged["local_costmap"]["local_costmap"]["ros__parameters"]
    assert (local["width"], local[local["plugins"][0]]["plugin"]) == (3, "nav2_costmap_2d::VoxelLayer")
    assert merged["collision_monitor"]["ros__parameters"]["observation_sources"] == ["stereo"]
