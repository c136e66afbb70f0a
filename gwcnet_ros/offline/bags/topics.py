"""Finds a bag's stereo camera from the names of its topics."""

import re
import shlex
from collections.abc import Mapping
from os.path import commonprefix
from typing import Any

from gwcnet_ros.errors import InputError
from gwcnet_ros.settings import TopicSettings
from gwcnet_ros.streams.inputs import with_rectify_implied
from gwcnet_ros.streams.synchroniser import SIDES

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO = "sensor_msgs/msg/CameraInfo"
RIGHT_WORDS = {"left": "right", "infra1": "infra2", "cam0": "cam1", "camera0": "camera1", "fisheye1": "fisheye2"}
RIGHT_WORDS |= {"Left": "Right", "l": "r"}
_LEFT_WORD = re.compile("|".join(rf"(?<![a-z]){word}(?![a-z0-9])" for word in RIGHT_WORDS))
_NO_CAMERA = re.compile(r"(?i)(?<![a-z])(depth|disparity|confidence)[^/]*(/image[^/]*)?(/compressed)?$|Depth$")


def find_topics(
    types: Mapping[str, str], given: Mapping[str, Any], namespace: str, compressed: bool = False
) -> TopicSettings:
    """The `given` settings, completed from the bag's message types by topic. Topics that it lacks are empty.

    What the node would read comes first. Only where the bag lacks that, and it is the default, is another looked for.
    """
    images = sorted(topic for topic, kind in types.items() if kind in IMAGES)
    infos = sorted(topic for topic, kind in types.items() if kind == INFO)
    views = [topic for topic in images if not _NO_CAMERA.search(topic)]
    asked = with_rectify_implied(TopicSettings.from_values(given))
    endings = ("/compressed", "") if compressed else ("", "/compressed")

    def resolved(name: str, among: list[str], prefixes: tuple[str, ...] = (f"{namespace}/",)) -> str:
        spellings = (f"{prefix}{name}{ending}" for prefix in prefixes for ending in endings)
        return next((topic for topic in spellings if name and topic in among), "")

    def named(setting: str, among: list[str]) -> str:
        name = getattr(asked, setting)
        if name in ("", getattr(TopicSettings, setting)):
            return ""
        topic = resolved(name, among, ("", f"{namespace}/", "/"))
        if not topic and setting != "left_color_image":
            raise InputError(f"`{setting}` is {name}, but the bag has such messages on {_listed(among)}.")
        return topic

    found: dict[str, Any]
    if asked.side_by_side:
        frame = named("side_by_side_image", images) or resolved(asked.side_by_side_image, images) or _only_frame(views)
        found = {"side_by_side_image": frame, "rectify": given.get("rectify", _is_raw(frame))}
        left, right = (f"{_folder(frame)}/{side}/image" for side in SIDES)
    else:
        left, right = (named(f"{side}_image", images) for side in SIDES)
        nodes_own = [resolved(asked.image_topic(side), images) for side in SIDES]
        if not (left or right) and all(nodes_own):
            left, right = nodes_own
        left, right = _choose_pair(views, left, right, asked.rectify)
        found = {"left_image": left, "right_image": right, "rectify": given.get("rectify", _is_raw(left))}
    colours = (f"{_folder(left)}/image_rect_color{ending}" for ending in ("", "/compressed"))
    colour = next((topic for topic in colours if topic in images), "")
    found["left_color_image"] = named("left_color_image", images) or ("" if colour == left else colour)
    for side, image, other in (("left", left, right), ("right", right, left)):
        setting = f"{side}_camera_info"
        if asked.calibration_files:
            found[setting] = ""
        else:
            found[setting] = (
                named(setting, infos) or _info_of(image, other, infos) or resolved(getattr(asked, setting), infos)
            )
    return with_rectify_implied(TopicSettings.from_values({**given, **found}))


def _choose_pair(views: list[str], left: str, right: str, rectify: bool) -> tuple[str, str]:
    if left and left == right:
        raise InputError(f"{left} is given as both views. If it holds them side by side, pass --side-by-side.")
    if left and right:
        return left, right
    cameras: dict[str, tuple[str, str]] = {}
    for topic in sorted(views, key=lambda topic: (_is_raw(topic) != rectify, "compressed" in topic, len(topic))):
        for word in _LEFT_WORD.finditer(topic):
            partner = topic[: word.start()] + RIGHT_WORDS[word[0]] + topic[word.end() :]
            if partner in views and left in ("", topic) and right in ("", partner):
                cameras.setdefault(topic[: word.end()], (topic, partner))
    if len(cameras) == 1:
        return next(iter(cameras.values()))
    if not cameras:
        raise InputError(
            f"Found no left and right camera; the bag has images on {_listed(views)}. "
            "Give --left-image and --right-image, or --side-by-side."
        )
    choices = (shlex.join(["--left-image", pair[0], "--right-image", pair[1]]) for pair in sorted(cameras.values()))
    raise InputError("\n  ".join(["The bag has several stereo cameras. Choose one:", *choices]))


def _only_frame(views: list[str]) -> str:
    if len({topic.removesuffix("/compressed") for topic in views}) != 1:
        raise InputError(f"Give --side-by-side-image; the bag has images on {_listed(views)}.")
    return views[0]


def _info_of(image: str, other: str, infos: list[str]) -> str:
    """The nearest CameraInfo whose name shares the part that tells this image from the other view."""

    def shared(topic: str) -> int:
        return len(commonprefix([topic, image]))  # noqa: RUF071

    camera = re.compile(r".*?(?=[/_]|$)").match(image, shared(other))
    own = [topic for topic in infos if camera and re.match(rf"{re.escape(image[: camera.end()])}[/_]", topic)]
    # ZED's and Isaac ROS's raw and rectified images each have their own.
    kind = "raw" if _is_raw(image) else "rect"
    return max(own, key=lambda topic: (shared(topic), kind in _words(topic), -len(topic)), default="")


def _folder(image: str) -> str:
    return image.removesuffix("/compressed").rpartition("/")[0]


def _is_raw(topic: str) -> bool:
    return "raw" in _words(topic) and not {"rect", "rectified"} & _words(topic)


def _words(topic: str) -> set[str]:
    return set(re.split("[/_]", topic))


def _listed(topics: list[str]) -> str:
    return ", ".join(topics) or "no topic"
