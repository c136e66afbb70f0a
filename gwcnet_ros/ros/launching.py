"""The launch file's decisions, as plain functions that need no ROS."""

from collections.abc import Mapping
from typing import NamedTuple

from gwcnet_ros.settings import NodeSettings, Spec, Value

SAMPLE_FRAME = "camera_left_optical_frame"
INPUT_TOPICS = {
    "left_image": "left/image_rect",
    "right_image": "right/image_rect",
    "left_camera_info": "left/camera_info",
    "right_camera_info": "right/camera_info",
    "left_color_image": "left/image_rect_color",
}
LAUNCH_OPTIONS = {
    "namespace": Spec("stereo", "Namespace of the node and its topics."),
    "params_file": Spec("", "A YAML parameter file. Launch arguments override it."),
    "use_sim_time": Spec(False, "Use the /clock topic."),
    "demo": Spec(False, "Also play the sample pair, so that no camera is needed."),
    "rviz": Spec(False, "Open rviz with the shipped layout."),
    "rviz_frame": Spec("camera_link", "rviz's fixed frame. TF must link it to the camera's optical frame."),
} | {name: Spec(topic, f"The topic to read as {topic}.") for name, topic in INPUT_TOPICS.items()}


class LaunchPlan(NamedTuple):
    options: dict[str, Value]
    parameters: dict[str, Value]  # only those given, so that a parameter file can set the rest
    remappings: list[tuple[str, str]]


def launch_arguments() -> dict[str, Spec]:
    return LAUNCH_OPTIONS | NodeSettings.specs()


def plan_launch(texts: Mapping[str, str]) -> LaunchPlan:
    """Checks and types the launch arguments. An empty one was not given."""
    given = {name: spec.check(name, texts[name]) for name, spec in launch_arguments().items() if texts.get(name)}
    options = {name: given.get(name, spec.default) for name, spec in LAUNCH_OPTIONS.items()}
    parameters = {name: value for name, value in given.items() if name == "use_sim_time" or name not in options}
    remappings = [(topic, str(given[name])) for name, topic in INPUT_TOPICS.items() if name in given]
    return LaunchPlan(options, parameters, remappings)
