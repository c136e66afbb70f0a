"""Settings as command-line flags."""

import re
from argparse import ArgumentParser, ArgumentTypeError

from gwcnet_ros.settings import Settings


def add_settings(parser: ArgumentParser, group: type[Settings]) -> None:
    """`group.pick(arguments)` reads them back, and checks them."""
    for name, spec in group.specs().items():
        parser.add_argument(
            "--" + name.replace("_", "-"),
            default=spec.default,
            metavar="|".join(spec.choices) or type(spec.default).__name__.upper(),
            help=f"{spec.help} Default: {spec.default}.".replace("%", "%%"),
        )


def image_size(text: str) -> tuple[int, int]:
    """Width and height, from `640x480`."""
    size = re.fullmatch(r"(\d+)[xX](\d+)", text.strip())
    if not size:
        raise ArgumentTypeError(f"{text!r} is not a size such as 640x480")
    return int(size[1]), int(size[2])
