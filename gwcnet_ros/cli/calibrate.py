"""Calibrate a rig from pictures of a checkerboard or a ChArUco board. It needs no screen and no ROS."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings, image_size
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.cli.recordings import add_inputs, add_topic_arguments, open_pairs
from gwcnet_ros.errors import SettingError
from gwcnet_ros.settings import BoardSettings

INSTALL = install_extra("bag")


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new folder for the camera files.")
    board = parser.add_mutually_exclusive_group(required=True)
    board.add_argument(
        "--board", type=image_size, metavar="8x6", help="A checkerboard's inner corners, across and down."
    )
    board.add_argument("--charuco", type=image_size, metavar="11x8", help="A ChArUco board's squares, across and down.")
    add_settings(parser, BoardSettings)
    add_topic_arguments(parser)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.cli.progress import counting_pairs
    from gwcnet_ros.offline.calibration.boards import CharucoBoard, Checkerboard
    from gwcnet_ros.offline.calibration.run import calibrate

    settings = given_settings(arguments, BoardSettings)
    columns, rows = arguments.board or (count - 1 for count in arguments.charuco)
    if not 3 <= min(columns, rows) <= max(columns, rows) <= 40:
        raise SettingError("The board must have from 3 to 40 inner corners each way.")
    board = Checkerboard(columns, rows, settings.square)
    if arguments.charuco:
        if not 0 < settings.marker < settings.square:
            raise SettingError("With --charuco, give --marker: the side of a marker in metres, less than --square.")
        board = CharucoBoard(columns, rows, settings.square, settings.marker)
    with open_pairs(arguments, prefer_raw=True) as source, counting_pairs(source.expected) as advance:
        verdict = calibrate(source.read(), board, settings.lens, arguments.out, advance)
    print(verdict)
    use = f"calibration:={arguments.out.resolve()} rectify:=true"
    print(f"Wrote left.yaml, right.yaml and rectified.png. Launch with {use}")
