"""Reads a node's settings from a ROS parameter file, as the node would, without ROS."""

import logging
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launch.stereo_image_proc import UNUSED
from gwcnet_ros.settings import NodeSettings

PARAMETERS_KEY = "ros__parameters"
_OF_EVERY_NODE = re.compile(r"qos_overrides\..*|start_type_description_service")
_BOOLEANS = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}

log = logging.getLogger(__name__)


class _RosLoader(yaml.BaseLoader):
    """ROS has its own rules for what is not quoted: `y` is true, and `null` and `1:30` are text."""

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        if node.style:
            return text
        if re.fullmatch(r"[-+]?(0[xX][0-9a-fA-F]+|0[0-7]+)", text):
            return int(text, 16 if "x" in text.lower() else 8)
        return _BOOLEANS.get(text, text)


def read_parameters(path: Path, node: str) -> dict[str, Any]:
    """The parameters of every section that applies to the node, whose name includes its namespace."""
    try:
        sections = list(_sections(yaml.load(path.read_bytes(), _RosLoader), ""))
    except yaml.YAMLError as error:
        raise SettingError(f"{path} is not valid YAML: {error}") from error
    matching = [values for pattern, values in sections if re.fullmatch(_as_regex(pattern), "/" + node.strip("/"))]
    if not matching:
        raise SettingError(
            f"{path} has no `{PARAMETERS_KEY}` for {node}; it has them for {', '.join(dict(sections)) or 'no node'}. "
            "Put them under `/**`, or name the node with --node."
        )
    parameters = {name: value for values in matching for name, value in _flattened(values, "")}
    for warning in unknown_parameters(parameters):
        log.warning("%s: %s", path, warning)
    return parameters


def unknown_parameters(names: Iterable[str]) -> Iterator[str]:
    known = [*NodeSettings.specs(), *UNUSED]
    for name in names:
        if name not in known and not _OF_EVERY_NODE.fullmatch(name):
            (nearest,) = get_close_matches(name, known, 1, cutoff=0)
            yield f"The parameter `{name}` is unknown, and has no effect. The nearest name is `{nearest}`."


def _sections(tree: Any, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == PARAMETERS_KEY and isinstance(branch, dict):
            yield prefix, branch
        else:
            yield from _sections(branch, f"{prefix}/{str(key).strip('/')}")


def _flattened(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _as_regex(pattern: str) -> str:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    return "".join(wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part)
