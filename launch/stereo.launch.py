"""Stereo depth from a pair of cameras. `--show-args` lists every argument."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from gwcnet_ros.ros.launch.plan import (
    NAMESPACE,
    SAMPLE_FRAME,
    LaunchPlan,
    launch_arguments,
    plan_launch,
    player_remappings,
)
from gwcnet_ros.ros.launch.scope import forget_inherited

PACKAGE = "gwcnet_ros"
CONFIG = Path(get_package_share_directory(PACKAGE), "config")
RVIZ_TOPICS = ("points2", "disparity_color", "confidence", "nav/obstacles", "nav/clearing")
# The package, the executable, the node's name and its parameter file.
SCAN = "pointcloud_to_laserscan", "pointcloud_to_laserscan_node", "stereo_scan", "laser_scan.yaml"
MANAGER = "nav2_lifecycle_manager", "lifecycle_manager", "lifecycle_manager_stereo", "lifecycle_manager.yaml"


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=NAMESPACE, description=spec.help)
        if name == "namespace"
        else DeclareLaunchArgument(name, default_value="", description=f"{spec.help} Unset means {spec.default!r}.")
        for name, spec in launch_arguments().items()
    ]
    actions = [OpaqueFunction(function=forget_inherited), *arguments, OpaqueFunction(function=_nodes)]
    return LaunchDescription([GroupAction(actions)])


def _nodes(context: LaunchContext) -> list[Action]:
    plan = plan_launch(context.launch_configurations, CONFIG)
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in plan.parameters.items()}
    shared = {
        "package": PACKAGE,
        "namespace": plan.options["namespace"],
        "additional_env": plan.environment,
        "output": "screen",
    }
    nodes = [Node(executable="stereo_node", name=plan.options["node_name"], parameters=[*plan.files, typed], **shared)]
    if plan.options["demo"]:
        nodes.append(Node(executable="sample_player", remappings=player_remappings(plan), **shared))
    if plan.options["scan"]:
        scan = {"target_frame": plan.options["scan_frame"]}
        nodes.append(_helper(plan, SCAN, scan, remappings=[("cloud_in", "nav/obstacles")]))
    if plan.options["lifecycle_manager"]:
        nodes.append(_helper(plan, MANAGER, {"node_names": [plan.options["node_name"]]}))
    return nodes + _rviz(plan) if plan.options["rviz"] else nodes


def _helper(plan: LaunchPlan, program: tuple[str, str, str, str], parameters: dict, **options: object) -> Action:
    package, executable, name, file = program
    clock = {"use_sim_time": plan.parameters.get("use_sim_time", False)}
    return Node(
        package=package,
        executable=executable,
        name=name,
        namespace=plan.options["namespace"],
        parameters=[CONFIG / "nav2" / file, parameters | clock],
        **options,
    )


def _rviz(plan: LaunchPlan) -> list[Action]:
    frame = plan.options["rviz_frame"]
    nodes = [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=plan.options["namespace"],
            arguments=["-d", str(CONFIG / "stereo.rviz"), "-f", frame],
            parameters=[{"use_sim_time": plan.parameters.get("use_sim_time", False)}],
            remappings=[(f"/{NAMESPACE}/{topic}", topic) for topic in RVIZ_TOPICS],
        )
    ]
    if plan.options["demo"]:
        upright = ["--roll", "-1.5708", "--yaw", "-1.5708", "--frame-id", frame, "--child-frame-id", SAMPLE_FRAME]
        nodes.append(Node(package="tf2_ros", executable="static_transform_publisher", arguments=upright))
    return nodes
