"""The names that stereo_image_proc's users bring along, with that package's defaults."""

from collections.abc import Mapping
from typing import NamedTuple

# These mean the same to us.
SHARED = {"approximate_sync": False, "use_color": True, "min_disparity": 0, "disparity_range": 64}
# These are accepted, and mean nothing to us: they tune block matching, or choose what we always do.
UNUSED = {
    "stereo_algorithm": 0,
    "prefilter_size": 9,
    "prefilter_cap": 31,
    "correlation_window_size": 15,
    "texture_threshold": 10,
    "speckle_size": 100,
    "speckle_range": 4,
    "disp12_max_diff": 0,
    "uniqueness_ratio": 15.0,
    "P1": 200.0,
    "P2": 400.0,
    "sgbm_mode": 0,
    "full_dp": False,
    "avoid_point_cloud_padding": False,
    "use_system_default_qos": False,
}
LAUNCH_ONLY = {
    "namespace": "",
    "left_namespace": "left",
    "right_namespace": "right",
    "launch_image_proc": True,
    "container": "",
}
ARGUMENTS = LAUNCH_ONLY | SHARED | UNUSED
TOPICS = ("image_raw", "image_rect", "image_rect_color", "camera_info")


class Translation(NamedTuple):
    arguments: dict[str, str]  # for our own launch file, which sees the shared ones as they are
    remappings: list[tuple[str, str]]
    unused: list[str]


def translate(texts: Mapping[str, str]) -> Translation:
    ours = {"node_name": "disparity_node", "rectify": texts["launch_image_proc"]}
    moved = [side for side in ("left", "right") if texts[f"{side}_namespace"] != side]
    return Translation(
        {name: texts.get(name) or value for name, value in ours.items()},
        [(f"{side}/{topic}", f"{texts[f'{side}_namespace']}/{topic}") for side in moved for topic in TOPICS],
        [name for name in (*UNUSED, "container") if texts[name].lower() != str(ARGUMENTS[name]).lower()],
    )


def unused_notice(names: list[str]) -> str:
    return f"These stereo_image_proc settings have no effect here: {', '.join(names)}."
