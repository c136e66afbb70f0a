"""Settings as command-line flags."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from typing import Any

from gwcnet_ros.settings import Group, Settings


def add_settings(parser: ArgumentParser, group: type[Settings], leave_out: tuple[str, ...] = ()) -> None:
    for name, spec in group.specs().items():
        if name in leave_out:
            continue
        parser.add_argument(
            "--" + name.replace("_", "-"),
            metavar="|".join(spec.choices) or type(spec.default).__name__.upper(),
            help=f"{spec.help} Default: {spec.default}.".replace("%", "%%"),
        )


def given_settings(arguments: Namespace, group: type[Group], stored: Mapping[str, Any] | None = None) -> Group:
    """The flags, over the `stored` values, over the defaults."""
    values = dict(stored or {}) | {name: value for name, value in vars(arguments).items() if value is not None}
    return group(**{name: value for name, value in values.items() if name in group.specs()})


def image_size(text: str) -> tuple[int, int]:
    """Width and height, from `640x480`."""
    size = re.fullmatch(r"(\d+)[xX](\d+)", text.strip())
    if not size:
        raise ArgumentTypeError(f"{text!r} is not a size such as 640x480")
    return int(size[1]), int(size[2])
