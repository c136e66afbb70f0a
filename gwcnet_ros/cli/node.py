"""Run the stereo node."""

from argparse import ArgumentParser, Namespace

from gwcnet_ros.cli.installing import INSTALL_ROS

INSTALL = INSTALL_ROS


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "gwcnet node [--ros-args [-p NAME:=VALUE] [-r FROM:=TO] [--params-file FILE] ...]"


def run(arguments: Namespace) -> None:
    from gwcnet_ros.ros.node import StereoNode
    from gwcnet_ros.ros.process import spin_until_signalled

    spin_until_signalled(StereoNode, arguments.ros_arguments)
