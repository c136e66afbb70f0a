"""Settings as command-line flags."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from typing import Any

from gwcnet_ros.settings import Group, Settings


def add_settings(
    parser: ArgumentParser,
    group: type[Settings],
    leave_out: tuple[str, ...] = (),
    shown_defaults: Mapping[str, str] | None = None,
) -> None:
    for name, spec in group.specs().items():
        if name in leave_out:
            continue
        default = (shown_defaults or {}).get(name, spec.default)
        bare: dict[str, Any] = {"nargs": "?", "const": "true"} if isinstance(spec.default, bool) else {}
        parser.add_argument(
            "--" + name.replace("_", "-"),
            metavar="|".join(spec.choices) or type(spec.default).__name__.upper(),
            help=(f"{spec.help} Default: {default}." if default != "" else spec.help).replace("%", "%%"),
            **bare,
        )


def given_values(arguments: Namespace, group: type[Settings], stored: Mapping[str, Any] | None) -> dict[str, Any]:
    """The group's flags, over its `stored` values."""
    values = dict(stored or {}) | {name: value for name, value in vars(arguments).items() if value is not None}
    return {name: values[name] for name in group.specs() if name in values}


def given_settings(arguments: Namespace, group: type[Group], stored: Mapping[str, Any] | None = None) -> Group:
    return group(**given_values(arguments, group, stored))


def image_size(text: str) -> tuple[int, int]:
    """Width and height, from `640x480`."""
    size = re.fullmatch(r"(\d+)[xX](\d+)", text.strip())
    if not size:
        raise ArgumentTypeError(f"{text!r} is not a size such as 640x480")
    return int(size[1]), int(size[2])
