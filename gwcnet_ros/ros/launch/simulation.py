"""What ROS must be told about the simulated robot of config/simulation."""

from functools import reduce
from math import pi
from pathlib import Path
from typing import Any

import yaml

from gwcnet_ros.settings import Spec

OPTIONS = {
    "rviz": Spec(True, "Open rviz."),
    "nav2": Spec(True, "Start Nav2 with the shipped settings."),
    "gui": Spec(False, "Open Gazebo's own window too."),
}
OPTICAL_FRAME = "camera_left_optical_frame"
STEREO_ARGUMENTS = {"camera": "gazebo", "baseline": "0.1", "frame_id": OPTICAL_FRAME}
LEFT_CAMERA = {"x": 0.2, "y": 0.05, "z": 0.3, "pitch": 0.15}  # on base_link, which is on the floor
NAV2_FILES = "nav2/voxel_layer.yaml", "nav2/collision_monitor.yaml", "simulation/nav2.yaml"


def static_transforms() -> list[list[str]]:
    """The arguments of each static_transform_publisher."""
    links: list[tuple[str, str, dict[str, float]]] = [
        ("map", "odom", {}),
        ("base_link", "base_footprint", {}),
        ("base_link", "camera_link", LEFT_CAMERA),
        ("camera_link", OPTICAL_FRAME, {"roll": -pi / 2, "yaw": -pi / 2}),
    ]
    flags = (pose | {"frame-id": parent, "child-frame-id": child} for parent, child, pose in links)
    return [[word for name, value in each.items() for word in (f"--{name}", str(value))] for each in flags]


def nav2_parameters(defaults: Path, config: Path) -> dict[str, Any]:
    """nav2_bringup takes one file, so ours are merged into its own."""
    paths = [defaults, *(config / name for name in NAV2_FILES)]
    return reduce(_merged, (yaml.safe_load(path.read_bytes()) for path in paths))


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}
