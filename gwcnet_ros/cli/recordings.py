"""The flags with which `bag` and `check` find a camera in a bag."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gwcnet_ros.cli.flags import add_settings, given_values
from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launch.plan import NAMESPACE, NODE_NAME
from gwcnet_ros.settings import TopicSettings

# A recorder may write one camera in bursts.
QUEUE_SIZE = 50
FOUND_IN_THE_BAG = ("rectify", "left_camera_info", "right_camera_info", "left_color_image", "side_by_side_image")


def add_node_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--params-file", type=Path, help="The node's parameter file. Flags override it.")
    parser.add_argument("--namespace", help=f"The node's namespace. Default: that of --node, or {NAMESPACE}.")
    parser.add_argument("--node", default=NODE_NAME, help=f"The node's name or full name. Default: {NODE_NAME}.")


def add_camera_arguments(parser: ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    add_node_arguments(parser)
    defaults = dict.fromkeys((*FOUND_IN_THE_BAG, "left_image", "right_image"), "by the bag's topics")
    add_settings(parser, TopicSettings, leave_out, defaults | {"queue_size": str(QUEUE_SIZE)})


def namespace_of(arguments: Namespace) -> str:
    """With a slash before it, and none after."""
    folder, has_folder, _ = arguments.node.rpartition("/")
    given = arguments.namespace
    if given is None:
        given = folder if has_folder else NAMESPACE
    namespace = f"/{given.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[A-Za-z_]\w*)*", namespace, re.ASCII):
        raise SettingError(f"{given!r} is not a ROS namespace; use letters, digits, _ and /.")
    return namespace


def stored_values(arguments: Namespace) -> dict[str, Any]:
    from gwcnet_ros.ros.launch.parameter_file import read_parameters

    node = f"{namespace_of(arguments)}/{arguments.node.rpartition('/')[2]}"
    return read_parameters(arguments.params_file, node) if arguments.params_file else {}


def find_camera(arguments: Namespace, stored: dict[str, Any], types: Mapping[str, str]) -> TopicSettings:
    from gwcnet_ros.offline.bags.topics import find_topics

    defaults = {"queue_size": QUEUE_SIZE, "use_sim_time": "/clock" in types}
    if arguments.params_file:  # what it leaves out means what it does to the node
        defaults["rectify"] = False
    given = given_values(arguments, TopicSettings, defaults | stored)
    return find_topics(types, given, namespace_of(arguments), stored.get("image_transport") == "compressed")


def describe_camera(camera: TopicSettings) -> str:
    images = " and ".join(dict.fromkeys(map(camera.image_topic, ("left", "right"))))
    sources = (camera.left_calibration, camera.right_calibration, camera.left_camera_info, camera.right_camera_info)
    calibration = " and ".join(filter(None, sources)) or "no calibration"
    return f"Reading {images} as {'raw' if camera.rectify else 'rectified'} images, with {calibration}."
