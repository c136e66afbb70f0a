"""The inputs of commands that read recordings, and the flags that find a camera in a bag."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gwcnet_ros.cli.flags import add_settings, given_settings, given_values
from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launch.plan import NAMESPACE, NODE_NAME
from gwcnet_ros.settings import InferSettings, RigSettings, TopicSettings

if TYPE_CHECKING:
    from gwcnet_ros.offline.image_pairs import PairSource

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")
TOPIC_SETTINGS = ("left_image", "right_image", "side_by_side", "side_by_side_image", "approximate_sync")
# A recorder may write one camera in bursts.
QUEUE_SIZE = 50
FOUND_IN_THE_BAG = ("rectify", "left_camera_info", "right_camera_info", "left_color_image", "side_by_side_image")


def add_inputs(parser: ArgumentParser, optional: bool = False) -> None:
    what = "A bag; or the left image or folder; or, alone, side-by-side images or video."
    parser.add_argument("left", type=Path, nargs="?" if optional else None, metavar="INPUT", help=what)
    parser.add_argument("right", type=Path, nargs="?", metavar="RIGHT", help="The right image or folder.")


def is_bag(arguments: Namespace) -> bool:
    path = arguments.left
    if path.is_dir():
        return not arguments.right and any(
            file.suffix in BAG_SUFFIXES or file.name == "metadata.yaml" for file in path.iterdir()
        )
    return not arguments.right and (path.suffix in BAG_SUFFIXES or path.name == "metadata.yaml")


def add_topic_arguments(parser: ArgumentParser) -> None:
    """For commands that need only a bag's images."""
    others = tuple(name for name in TopicSettings.specs() if name not in TOPIC_SETTINGS)
    add_settings(
        parser,
        TopicSettings,
        others,
        dict.fromkeys(("left_image", "right_image", "side_by_side_image"), "by the bag's topics"),
    )


@contextmanager
def open_pairs(arguments: Namespace, prefer_raw: bool) -> Iterator["PairSource"]:
    from gwcnet_ros.offline.image_pairs import find_pairs

    if not is_bag(arguments):
        yield find_pairs(arguments.left, arguments.right)
        return
    from gwcnet_ros.offline.bags.feed import pairs_in
    from gwcnet_ros.offline.bags.storage import open_bag
    from gwcnet_ros.offline.bags.topics import find_topics

    with open_bag(arguments.left) as bag:
        given = given_values(arguments, TopicSettings, {"queue_size": QUEUE_SIZE, "rectify": prefer_raw})
        camera = find_topics(bag.types, given, f"/{NAMESPACE}")
        print(f"Reading {' and '.join(dict.fromkeys(map(camera.image_topic, ('left', 'right'))))}.", flush=True)
        yield pairs_in(bag, camera)


@contextmanager
def open_calibrated_pairs(arguments: Namespace) -> Iterator[tuple["PairSource", RigSettings]]:
    """Each pair has its rig, if one is known."""
    from gwcnet_ros.offline.image_pairs import find_pairs
    from gwcnet_ros.offline.infer import with_rigs

    stored = stored_values(arguments)
    if not is_bag(arguments):
        settings = given_settings(arguments, InferSettings, stored)
        yield with_rigs(find_pairs(arguments.left, arguments.right), settings), settings
        return
    from gwcnet_ros.offline.bags.feed import pairs_in
    from gwcnet_ros.offline.bags.storage import open_bag

    with open_bag(arguments.left) as bag:
        camera = find_camera(arguments, stored, bag.types)
        print(describe_camera(camera), flush=True)
        yield pairs_in(bag, camera, calibrated=True), camera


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
    sources = (*camera.calibration_files, camera.left_camera_info, camera.right_camera_info)
    calibration = " and ".join(filter(None, sources)) or "no calibration"
    return f"Reading {images} as {'raw' if camera.rectify else 'rectified'} images, with {calibration}."
