"""A stereo node for each of a robot's rigs. They share the cores that one node would take."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction

from gwcnet_ros.ros.launch.plan import plan_rigs
from gwcnet_ros.ros.launch.scope import forget_inherited


def generate_launch_description() -> LaunchDescription:
    actions = [
        OpaqueFunction(function=forget_inherited),
        DeclareLaunchArgument("rigs", description="A namespace for each rig, such as front,rear."),
        DeclareLaunchArgument("params_file", default_value="", description="With a section for each /RIG/stereo_node."),
        DeclareLaunchArgument("threads", default_value="0", description="For all rigs together; 0 is one node's."),
        OpaqueFunction(function=_nodes),
    ]
    return LaunchDescription([GroupAction(actions)])


def _nodes(context: LaunchContext) -> list[Action]:
    stereo = str(Path(__file__).with_name("stereo.launch.py"))
    rigs = plan_rigs(context.launch_configurations)
    return [IncludeLaunchDescription(stereo, launch_arguments=arguments.items()) for arguments in rigs]
