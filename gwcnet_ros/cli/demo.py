"""Play a real pair through the node, and report what a subscriber saw."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import INSTALL_ROS
from gwcnet_ros.settings import MatcherSettings, PlayerSettings

INSTALL = INSTALL_ROS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("gwcnet_demo"), help="Folder for the picture and the cloud.")
    parser.add_argument("--seconds", type=float, default=5.0, help="How long to measure.")
    add_settings(parser, PlayerSettings)
    add_settings(parser, MatcherSettings)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.ros.harness.demo import run_demo

    rate = given_settings(arguments, PlayerSettings).rate
    report = run_demo(given_settings(arguments, MatcherSettings), arguments.out, rate, arguments.seconds)
    score = report.score
    print("Middlebury's Motorcycle through the node, as a subscriber saw it:")
    print(f"  rate     {report.rate:.1f} Hz, of {rate:g} Hz played")
    print(f"  latency  {1e3 * report.latency_seconds:.0f} ms from image stamp to disparity, median")
    print(f"  valid    {score.kept_percent:.1f}% of the labelled pixels")
    print(
        f"  error    {score.kept['EPE']:.2f} px mean; {score.kept['bad-2']:.1f}% of the valid pixels are over 2 px off"
    )
    print("Wrote", " and ".join(map(str, report.files)))
