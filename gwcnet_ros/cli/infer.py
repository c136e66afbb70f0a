"""Match image files or a side-by-side video, and write disparity, depth or clouds."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.settings import InferSettings

INSTALL = install_extra("desktop")
KINDS = ("pfm", "kitti", "npy", "depth", "depth-png", "ply", "left", "intrinsics", "confidence", "picture")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("left", type=Path, help="An image or a folder. Alone: side-by-side images or video.")
    parser.add_argument("right", type=Path, nargs="?", help="An image, or a folder with the same names.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder for the results.")
    parser.add_argument(
        "--write",
        nargs="+",
        action="extend",
        choices=KINDS,
        metavar="KIND",
        help=f"Any of {', '.join(KINDS)}; the first three are disparity. Default: pfm picture.",
    )
    add_settings(parser, InferSettings, leave_out=("nav_range", "nav_min_valid", "use_color", "use_sim_time"))


def run(arguments: Namespace) -> int:
    from gwcnet_ros.cli.progress import counting_pairs, print_summary
    from gwcnet_ros.offline.image_pairs import find_pairs
    from gwcnet_ros.offline.infer import Inference

    settings, source = given_settings(arguments, InferSettings), find_pairs(arguments.left, arguments.right)
    inference = Inference(source, arguments.out, arguments.write or ("pfm", "picture"), settings)
    with counting_pairs(source.expected) as advance:
        summary = inference.run(advance)
    return print_summary(summary, f"files to {arguments.out}")
