"""Reads a node's settings from a ROS parameter file, without ROS."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gwcnet_ros.errors import SettingError

PARAMETERS_KEY = "ros__parameters"


def read_parameters(path: Path, node: str) -> dict[str, Any]:
    """The parameters of every section that applies to the node, whose name includes its namespace."""
    try:
        sections = dict(_sections(yaml.safe_load(path.read_bytes()), ""))
    except yaml.YAMLError as error:
        raise SettingError(f"{path} is not valid YAML: {error}") from error
    matching = [
        values for pattern, values in sections.items() if re.fullmatch(_as_regex(pattern), "/" + node.strip("/"))
    ]
    if not matching:
        raise SettingError(
            f"{path} has no `{PARAMETERS_KEY}` for {node}; it has them for {', '.join(sections) or 'no node'}. "
            "Put them under `/**`, or name the node with --node or --namespace."
        )
    return {name: value for values in matching for name, value in values.items()}


def _sections(tree: Any, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == PARAMETERS_KEY and isinstance(branch, dict):
            yield prefix, branch
        else:
            yield from _sections(branch, f"{prefix}/{str(key).strip('/')}")


def _as_regex(pattern: str) -> str:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    return "".join(wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part)
