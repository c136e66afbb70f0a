"""Publish the sample pair, as a stereo camera would."""

from argparse import ArgumentParser, Namespace

from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import INSTALL_ROS
from gwcnet_ros.settings import PlayerSettings

INSTALL = INSTALL_ROS


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, PlayerSettings)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.ros.harness.player import sample_player
    from gwcnet_ros.ros.process import spin_until_signalled

    spin_until_signalled(lambda: sample_player(given_settings(arguments, PlayerSettings).rate), arguments.ros_arguments)
