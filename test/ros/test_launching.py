import re
from pathlib import Path

import pytest
import yaml

from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launching import launch_arguments, plan_launch
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.streams.messages import OUTPUTS


def test_only_given_arguments_become_parameters_and_in_the_right_type():
    plan = plan_launch({"max_depth": "12", "frame_id": "12", "use_sim_time": "True", "threads": "", "demo": "true"})
    assert repr(plan.parameters) == repr({"use_sim_time": True, "max_depth": 12.0, "frame_id": "12"})
    assert (plan.options["demo"], plan.options["rviz"], plan.options["namespace"]) == (True, False, "stereo")


def test_each_input_topic_remaps_alone():
    plan = plan_launch({"left_image": "/a", "right_camera_info": "/b"})
    assert (plan.remappings, plan.parameters) == ([("left/image_rect", "/a"), ("right/camera_info", "/b")], {})


def test_every_setting_is_an_argument_and_is_checked():
    assert launch_arguments().keys() > NodeSettings.specs().keys()
    with pytest.raises(SettingError, match="`rviz` must be true or false"):
        plan_launch({"rviz": "please"})


def test_the_rviz_layout_shows_topics_that_exist():
    layout = yaml.safe_load((Path(__file__).parents[2] / "config/stereo.rviz").read_text())
    shown = {display["Topic"]["Value"]: display["Class"] for display in layout["Visualization Manager"]["Displays"][1:]}
    assert "/stereo/points2" in shown
    for topic, display in shown.items():
        assert OUTPUTS[re.sub("^/stereo/", "", topic)].type.split("/")[-1] == display.split("/")[-1]
