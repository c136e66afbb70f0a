"""Time the matcher beside OpenCV's, or the node beside the bare matcher."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gwcnet_ros.cli.flags import add_settings, given_settings, image_size
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.settings import MatcherSettings

if TYPE_CHECKING:
    from gwcnet_ros.evaluation.sample import CalibratedPair
    from gwcnet_ros.stereo.matcher import StereoMatcher

INSTALL = f"{install_extra('desktop')} --node also needs a sourced ROS 2, or the `ros` extra."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--node", action="store_true", help="Time the node, at up to 10 Hz.")
    parser.add_argument(
        "--size", type=image_size, nargs="+", default=[(640, 480)], metavar="WxH", help="Default: 640x480."
    )
    parser.add_argument(
        "--pair", type=Path, nargs=2, metavar=("LEFT", "RIGHT"), help="Images to use instead of the sample pair."
    )
    parser.add_argument("--colour", "--color", action="store_true", help="Give colour images instead of grey ones.")
    parser.add_argument("--repeats", type=int, help="Calls of each method. Default: 21, or 60 with --node.")
    add_settings(parser, MatcherSettings)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.evaluation.sample import sample_pair
    from gwcnet_ros.evaluation.timing import pair_to_time, processor_name
    from gwcnet_ros.machine import available_cores
    from gwcnet_ros.stereo.files import read_image
    from gwcnet_ros.stereo.matcher import StereoMatcher

    left, right = map(read_image, arguments.pair) if arguments.pair else sample_pair()[:2]
    settings = given_settings(arguments, MatcherSettings)
    matcher = StereoMatcher.from_settings(replace(settings, threads=settings.threads or available_cores()))
    print(f"{processor_name()}, {matcher.settings.threads} cores; {matcher.backend.description}")
    report, repeats = (_report_node, 60) if arguments.node else (_report_matchers, 21)
    for width, height in arguments.size:
        pair = pair_to_time(left, right, width, height, 3 if arguments.colour else 1)
        title = f"{width}x{height}, range {matcher.disparity_range}"
        report(title, matcher, pair, repeats if arguments.repeats is None else max(1, arguments.repeats))


def _report_matchers(title: str, matcher: "StereoMatcher", pair: "CalibratedPair", repeats: int) -> None:
    from gwcnet_ros.evaluation.timing import OURS, time_matchers

    medians = time_matchers(matcher, pair.left, pair.right, repeats)
    print(f"\n{title:24}{'median ms':>10}{'time / ours':>13}")
    for name, seconds in medians.items():
        print(f"{name:24}{1e3 * seconds:10.1f}{seconds / medians[OURS]:13.2f}")


def _report_node(title: str, matcher: "StereoMatcher", pair: "CalibratedPair", repeats: int) -> None:
    from gwcnet_ros.ros.harness.bench import TOPICS, time_node

    timing = time_node(matcher, pair, repeats)
    print(f"\n{title}, with {', '.join(TOPICS)} subscribed")
    print(f"  bare matcher     {1e3 * timing.matcher:7.1f} ms")
    print(f"  node             {1e3 * timing.node:7.1f} ms, from its second image to its last publish")
    print(f"  added by node    {1e3 * (timing.node - timing.matcher):7.1f} ms")
    print(f"  end to end       {1e3 * timing.delivery:7.1f} ms, from the camera's stamp to the last arrival")
    print(f"  first frame      {timing.first_frame:7.1f} s after the start")
    print(f"  resident memory  {timing.resident_bytes / 1e6:7.0f} MB at most")
