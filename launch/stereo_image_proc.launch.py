"""Stands in for stereo_image_proc's launch file, with its arguments and defaults. Ours can be given too."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, LogInfo, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import SetRemap

from gwcnet_ros.ros.launch import stereo_image_proc


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=str(value)) for name, value in stereo_image_proc.ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_include)])


def _include(context: LaunchContext) -> list[Action]:
    plan = stereo_image_proc.translate(context.launch_configurations)
    ours = PythonLaunchDescriptionSource(str(Path(__file__).with_name("stereo.launch.py")))
    remaps = [SetRemap(source, target) for source, target in plan.remappings]
    notices = [LogInfo(msg=stereo_image_proc.unused_notice(plan.unused))] if plan.unused else []
    return [*notices, GroupAction([*remaps, IncludeLaunchDescription(ours, launch_arguments=plan.arguments.items())])]
