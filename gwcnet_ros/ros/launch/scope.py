"""Keeps an including launch file's arguments out of ours. ROS gives all of them one scope."""

import inspect
from typing import Any

from launch import LaunchContext
from launch.actions import IncludeLaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from gwcnet_ros.ros.launch.plan import COMMON_NAMES


def forget_inherited(context: LaunchContext) -> None:
    """Call it inside a scoped group. What the include itself passed stays; `ros2 launch` is an include too."""
    # The context does not say who set what, but launch visits its actions recursively.
    visited: Any = (frame.frame.f_locals.get("entity") for frame in inspect.stack(0))
    include = next((entity for entity in visited if isinstance(entity, IncludeLaunchDescription)), None)
    if include is None:
        return
    names = (normalize_to_list_of_substitutions(name) for name, _ in include.launch_arguments)
    for name in COMMON_NAMES - {perform_substitutions(context, name) for name in names}:
        context.launch_configurations.pop(name, None)
