"""Stereo depth from a rectified pair. `--show-args` lists every argument."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from gwcnet_ros.ros.launching import SAMPLE_FRAME, LaunchPlan, launch_arguments, plan_launch
from launch import Action, LaunchContext, LaunchDescription

PACKAGE = "gwcnet_ros"
RVIZ_TOPICS = ("points2", "disparity_color", "confidence")


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=f"{spec.help} Unset means {spec.default!r}.")
        for name, spec in launch_arguments().items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Action]:
    plan = plan_launch(context.launch_configurations)
    files = (
        [str(Path(str(plan.options["params_file"])).expanduser().resolve(strict=True))]
        if plan.options["params_file"]
        else []
    )
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in plan.parameters.items()}
    shared = {
        "package": PACKAGE,
        "namespace": plan.options["namespace"],
        "remappings": plan.remappings,
        "output": "screen",
    }
    nodes = [Node(executable="stereo_node", parameters=[*files, typed], **shared)]
    if plan.options["demo"]:
        nodes.append(Node(executable="sample_player", **shared))
    return nodes + _rviz(plan) if plan.options["rviz"] else nodes


def _rviz(plan: LaunchPlan) -> list[Action]:
    layout, frame = Path(get_package_share_directory(PACKAGE), "config", "stereo.rviz"), plan.options["rviz_frame"]
    nodes = [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=plan.options["namespace"],
            arguments=["-d", str(layout), "-f", frame],
            parameters=[{"use_sim_time": plan.options["use_sim_time"]}],
            remappings=[(f"/stereo/{topic}", topic) for topic in RVIZ_TOPICS],
        )
    ]
    if plan.options["demo"]:
        upright = ["--roll", "-1.5708", "--yaw", "-1.5708", "--frame-id", frame, "--child-frame-id", SAMPLE_FRAME]
        nodes.append(Node(package="tf2_ros", executable="static_transform_publisher", arguments=upright))
    return nodes
