"""The settings as ROS parameters."""

from dataclasses import replace
from math import inf

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launch import stereo_image_proc
from gwcnet_ros.ros.launch.parameter_file import unknown_parameters
from gwcnet_ros.settings import NodeSettings, Spec


def declare_settings(node: Node) -> NodeSettings:
    values = {}
    for name, spec in NodeSettings.specs().items():
        if node.has_parameter(name):  # rclpy declares `use_sim_time`
            values[name] = node.get_parameter(name).value
            continue
        # Our own check names the allowed values, and accepts the `12` that users type for 12.0.
        given = node.declare_parameter(name, spec.default, ParameterDescriptor(dynamic_typing=True)).value
        values[name] = spec.check(name, given)
        node.undeclare_parameter(name)
        node.declare_parameter(name, values[name], _descriptor(spec), ignore_override=True)
    unused = ParameterDescriptor(
        description="Accepted for stereo_image_proc's users; has no effect.", dynamic_typing=True
    )
    defaults = stereo_image_proc.UNUSED
    changed = [name for name, usual in defaults.items() if node.declare_parameter(name, usual, unused).value != usual]
    if changed:
        node.get_logger().info(stereo_image_proc.unused_notice(changed))
    for warning in unknown_parameters(node._parameter_overrides):
        node.get_logger().warning(warning)
    return NodeSettings.from_values(values)


def changed_settings(settings: NodeSettings, parameters: list[Parameter], configured: bool) -> NodeSettings:
    specs = NodeSettings.specs()
    changes = {parameter.name: parameter.value for parameter in parameters if parameter.name in specs}
    for name in changes:
        if configured and not specs[name].live:
            raise SettingError(
                f"`{name}` cannot change while the node is configured; restart it, or clean it up first."
            )
    return replace(settings, **changes)


def _descriptor(spec: Spec) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=spec.help, additional_constraints=spec.allowed, dynamic_typing=True)
    if spec.high < inf and isinstance(spec.default, int):
        descriptor.integer_range = [IntegerRange(from_value=int(spec.low), to_value=int(spec.high))]
    elif spec.high < inf:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(spec.low), to_value=float(spec.high))]
    return descriptor
