"""Keeps the demo and the tests off the network, and away from a robot's running nodes."""

import os
from importlib import resources

# Each of these would add a network transport back, or replace the profile.
_OVERRIDES = (
    "ROS_LOCALHOST_ONLY",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "SKIP_DEFAULT_XML",
)


def isolate_dds() -> None:
    """Call before `rclpy.init`. Child processes inherit the isolation."""
    profile = str(resources.files("gwcnet_ros.ros.harness") / "shared_memory_only.xml")
    for name in _OVERRIDES:
        os.environ.pop(name, None)
    os.environ.update(
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        FASTRTPS_DEFAULT_PROFILES_FILE=profile,  # up to Jazzy
        FASTDDS_DEFAULT_PROFILES_FILE=profile,
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
        ROS_DOMAIN_ID=str(215 + os.getpid() % 18),  # the rarely used upper band of safe domains
    )
