"""A robot with a stereo camera in a Gazebo room, with rviz and Nav2. Give it a goal in rviz."""

import shlex
from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node

from gwcnet_ros.ros.launch.simulation import OPTIONS, STEREO_ARGUMENTS, nav2_parameters, static_transforms

CONFIG = Path(get_package_share_directory("gwcnet_ros"), "config")
CLOCK = {"use_sim_time": True}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=str(spec.default).lower(), description=spec.help)
        for name, spec in OPTIONS.items()
    ]
    return LaunchDescription([GroupAction([*arguments, OpaqueFunction(function=_actions)])])


def _actions(context: LaunchContext) -> list[Action]:
    chosen = {name: spec.check(name, context.launch_configurations[name]) for name, spec in OPTIONS.items()}
    # ros_gz_sim hands this to a shell.
    words = shlex.join(["-r", *([] if chosen["gui"] else ["-s"]), str(CONFIG / "simulation/room.sdf")])
    bridge = {"config_file": str(CONFIG / "simulation/bridge.yaml")}
    actions = [
        _include("ros_gz_sim", "gz_sim.launch.py", gz_args=words, on_exit_shutdown="true"),
        Node(package="ros_gz_bridge", executable="parameter_bridge", parameters=[bridge]),
        *(Node(package="tf2_ros", executable="static_transform_publisher", arguments=a) for a in static_transforms()),
        _include("gwcnet_ros", "stereo.launch.py", **STEREO_ARGUMENTS, rviz="false"),
    ]
    if chosen["rviz"]:
        layout = ["-d", str(CONFIG / "simulation/room.rviz")]
        actions.append(Node(package="rviz2", executable="rviz2", arguments=layout, parameters=[CLOCK]))
    return actions + _nav2() if chosen["nav2"] else actions


def _nav2() -> list[Action]:
    defaults = Path(get_package_share_directory("nav2_bringup"), "params/nav2_params.yaml")
    with NamedTemporaryFile("w", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(nav2_parameters(defaults, CONFIG), file)
    return [
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: Path(file.name).unlink(missing_ok=True))),
        _include("nav2_bringup", "navigation_launch.py", params_file=file.name, use_sim_time="true"),
    ]


def _include(package: str, file: str, **arguments: str) -> Action:
    path = Path(get_package_share_directory(package), "launch", file)
    return GroupAction([IncludeLaunchDescription(str(path), launch_arguments=arguments.items())])
