"""The `gwcnet` command. Subcommands import their libraries only when they run, so that help is instant."""

import argparse
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gwcnet_ros import __version__
from gwcnet_ros.cli import adapt, bag, bench, build, calibrate, check, demo, evaluate, export, infer, node, play, train
from gwcnet_ros.errors import GwcNetError
from gwcnet_ros.memory import keep_freed_memory

COMMANDS = {
    "node": node,
    "demo": demo,
    "infer": infer,
    "bag": bag,
    "check": check,
    "calibrate": calibrate,
    "build": build,
    "play": play,
    "eval": evaluate,
    "bench": bench,
    "adapt": adapt,
    "train": train,
    "export": export,
}
EXAMPLES = """examples:
  gwcnet demo                             the sample pair through the real node
  gwcnet node --ros-args -p threads:=2    the node, in namespace /stereo
  gwcnet infer l.png r.png --out results  disparity and a picture
  gwcnet bag drive --out drive_depth      a bag, with depth added
  gwcnet calibrate left/ right/ --board 8x6 --square 0.025 --out rig
  gwcnet adapt drive --out adapted        a model that has learnt the recording's scenes
  gwcnet eval ~/data/kitti2015            error, beside SGBM
  gwcnet export kitti15.ckpt --out model  a checkpoint as a model folder
"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "gwcnet",
        description="Live stereo depth for ROS 2 robots.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def main(words: list[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    own = words.index("--ros-args") if "--ros-args" in words else len(words)
    arguments = build_parser().parse_args(words[:own], argparse.Namespace(ros_arguments=words[own:]))
    command, logger = COMMANDS[arguments.command], logging.getLogger("gwcnet_ros")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    if command is not bench:  # it times the Python API, as other programs get it
        keep_freed_memory()
    try:
        with _unwinding_on_signals():
            return command.run(arguments) or 0
    except (GwcNetError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(f"error: `gwcnet {arguments.command}` needs {error.name}. {command.INSTALL}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default these end the process at once, and unfinished files stay behind. `nohup` is respected."""
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            if callable(signal.getsignal(number)):  # a node that is shutting down ignores them
                signal.signal(number, signal.SIG_DFL)
