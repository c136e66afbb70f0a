from pathlib import Path

import pytest
import yaml

from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launch import stereo_image_proc
from gwcnet_ros.ros.launch.parameter_file import read_parameters
from gwcnet_ros.ros.launch.plan import launch_arguments, plan_launch, player_remappings
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.streams.outputs import OUTPUTS

CONFIG = Path(__file__).parents[3] / "config"
STOCK_DEFAULTS = {name: str(value) for name, value in stereo_image_proc.ARGUMENTS.items()}


def test_only_given_arguments_become_parameters_and_in_the_right_type():
    plan = plan_launch(
        {"max_depth": "12", "frame_id": "12", "use_sim_time": "True", "threads": "", "demo": "true"}, CONFIG
    )
    assert repr(plan.parameters) == repr({"max_depth": 12.0, "use_sim_time": True, "frame_id": "12"})
    assert (plan.options["demo"], plan.options["rviz"], plan.options["namespace"]) == (True, False, "stereo")
    assert plan.environment == {}


def test_a_lifecycle_manager_is_left_to_start_the_node():
    assert plan_launch({"lifecycle_manager": "true", "scan": "true"}, CONFIG).parameters == {"autostart": False}


def test_the_player_follows_the_input_topics():
    remappings = dict(
        player_remappings(plan_launch({"left_image": "/a", "right_camera_info": "/b", "rectify": "true"}, CONFIG))
    )
    assert list(remappings.values()) == ["/a", "left/camera_info", "right/image_raw", "/b"]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"rviz": "please"}, "true or false"),
        ({"camera": "kinect"}, "oak, realsense"),
        ({"params_file": "no.yaml"}, "does not exist"),
    ],
)
def test_bad_arguments_are_refused(texts, cause):
    assert launch_arguments().keys() > NodeSettings.specs().keys()
    with pytest.raises(SettingError, match=cause):
        plan_launch(texts, CONFIG)


def test_the_large_message_profile_is_opt_in():
    assert {Path(path).is_file() for path in plan_launch({"large_messages": "true"}, CONFIG).environment.values()} == {
        True
    }


@pytest.mark.parametrize(
    ("camera", "left"),
    [
        ("realsense", "/camera/camera/infra1/image_rect_raw"),
        ("zed", "/zed/zed_node/left/color/rect/image"),
        ("oak", "/oak/left/image_rect"),
        ("gazebo", "left/image_raw"),
        ("isaac_sim", "/front_stereo_camera/left/image_rect_color"),
        ("usb_side_by_side", "/image_raw"),
    ],
)
def test_presets_hold_real_settings_and_yield_to_the_users_file(camera, left):
    preset, own = plan_launch({"camera": camera, "params_file": __file__}, CONFIG).files
    values = read_parameters(preset, "/any/node")
    settings = NodeSettings.from_values(values)
    assert (settings.image_topic("left"), own) == (left, Path(__file__))
    assert settings.image_topic("right") == left.replace("left", "right").replace("infra1", "infra2")


@pytest.mark.parametrize(("pushed", "namespace"), [({}, "/"), ({"ros_namespace": "/robot"}, "/robot")])
def test_stock_defaults_give_stocks_node(pushed, namespace):
    translation = stereo_image_proc.translate(STOCK_DEFAULTS)
    plan = plan_launch(STOCK_DEFAULTS | translation.arguments | pushed, CONFIG)
    assert (plan.options["namespace"], plan.options["node_name"]) == (namespace, "disparity_node")
    assert plan.parameters == stereo_image_proc.SHARED | {"rectify": True}
    assert translation.remappings == translation.unused == []


def test_stock_arguments_move_topics_and_unused_ones_are_named():
    translation = stereo_image_proc.translate(
        STOCK_DEFAULTS | {"left_namespace": "/a", "launch_image_proc": "False", "P1": "9", "full_dp": "false"}
    )
    assert ("left/image_rect", "/a/image_rect") in translation.remappings
    assert (translation.arguments["rectify"], translation.unused) == ("False", ["P1"])


@pytest.mark.parametrize(("name", "prefix"), [("stereo", "/stereo/"), ("preview", "/stereo/preview/")])
def test_the_rviz_layouts_show_topics_that_exist(name, prefix):
    displays = yaml.safe_load((CONFIG / f"{name}.rviz").read_text())["Visualization Manager"]["Displays"][1:]
    assert len(displays) >= 2
    for display in displays:
        topic = display["Topic"]["Value"]
        assert topic.startswith(prefix)
        assert OUTPUTS[topic.removeprefix("/stereo/")].type.endswith(display["Class"].split("/")[-1])
