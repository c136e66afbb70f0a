"""Stands in for stereo_image_proc's launch file, with its arguments and defaults. Ours can be given too."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, LogInfo, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import SetRemap

from gwcnet_ros.ros.launch import stereo_image_proc
from gwcnet_ros.ros.launch.plan import COMMON_NAMES
from gwcnet_ros.ros.launch.scope import forget_inherited


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=str(value)) for name, value in stereo_image_proc.ARGUMENTS.items()
    ]
    actions = [OpaqueFunction(function=forget_inherited), *arguments, OpaqueFunction(function=_include)]
    return LaunchDescription([GroupAction(actions)])


def _include(context: LaunchContext) -> list[Action]:
    plan = stereo_image_proc.translate(context.launch_configurations)
    ours = PythonLaunchDescriptionSource(str(Path(__file__).with_name("stereo.launch.py")))
    remaps = [SetRemap(source, target) for source, target in plan.remappings]
    notices = [LogInfo(msg=stereo_image_proc.unused_notice(plan.unused))] if plan.unused else []
    passed = {name: value for name, value in context.launch_configurations.items() if name in COMMON_NAMES}
    return [*notices, *remaps, IncludeLaunchDescription(ours, launch_arguments=(passed | plan.arguments).items())]
