"""Time the matcher, beside OpenCV's."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings, image_size
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.settings import MatcherSettings

INSTALL = install_extra("desktop")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--size", type=image_size, nargs="+", default=[(640, 480)], metavar="WxH", help="Default: 640x480."
    )
    parser.add_argument(
        "--pair", type=Path, nargs=2, metavar=("LEFT", "RIGHT"), help="Images to use instead of the sample pair."
    )
    parser.add_argument("--repeats", type=int, default=21, help="Calls of each contender.")
    add_settings(parser, MatcherSettings)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.evaluation.sample import sample_pair
    from gwcnet_ros.evaluation.timing import OURS, Benchmark, processor_name
    from gwcnet_ros.stereo.files import read_image

    left, right = map(read_image, arguments.pair) if arguments.pair else sample_pair()[:2]
    benchmark = Benchmark(given_settings(arguments, MatcherSettings))
    print(f"{processor_name()}, {benchmark.cores} cores; {benchmark.matcher.backend.description}")
    for size in arguments.size:
        medians = benchmark.median_seconds(left, right, size, max(1, arguments.repeats))
        case = f"{size[0]}x{size[1]}, range {benchmark.matcher.disparity_range}"
        print(f"\n{case:24}{'median ms':>10}{'time / ours':>13}")
        for name, seconds in medians.items():
            print(f"{name:24}{1e3 * seconds:10.1f}{seconds / medians[OURS]:13.2f}")
