"""A file's keys and values, whatever its syntax."""

import configparser
import json
import os
import re
import tarfile
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import yaml

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.formats.base import Values

MAX_BYTES = 1 << 20  # of a longer text, such as a topic's dump, the start is enough
FILES_OF_A_FOLDER = (("left.yaml", "right.yaml"), ("cam0/sensor.yaml", "cam1/sensor.yaml"))
# What `ros2 topic echo` prints before its first message.
_NOTICES = re.compile(
    r"\A(?:(?:\s|A message was lost|total count[^\n-]*|(?:WARNING|\[WARN|\[INFO|\d{4}-\d\d-).*|!|---))*"
)


def resolve(name: str) -> Path:
    """Takes a path, or a file:// or package:// URL."""
    if not name.startswith("package://"):
        return Path(unquote(name[7:]) if name.startswith("file://") else name).expanduser()
    package, _, inside = name.removeprefix("package://").partition("/")
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        if Path(prefix, "share", package).is_dir():
            return Path(prefix, "share", package, inside)
    raise InputError(f"The package '{package}' of {name} is not found. Source its workspace, or give a path.")


def load_documents(path: Path) -> list[Values]:
    """Most files hold one. Those that hold one for each camera give the left first."""
    if path.is_dir():
        names = next((names for names in FILES_OF_A_FOLDER if (path / names[0]).exists()), FILES_OF_A_FOLDER[0])
        return [document for name in names for document in load_documents(path / name)]
    with path.open("rb") as file:
        content = file.read(MAX_BYTES)
    if content.startswith(b"PK"):
        return [_npz(path)]
    if content.startswith(b"\x1f\x8b") or content[257:262] == b"ustar":
        return _archive(path)
    return _parse(content)


def _npz(path: Path) -> Values:
    """Large arrays are maps, which are not needed."""
    with zipfile.ZipFile(path) as archive, np.load(path, allow_pickle=False) as arrays:
        small = [item.filename.removesuffix(".npy") for item in archive.infolist() if item.file_size < MAX_BYTES]
        return {name: arrays[name] for name in small}


def _archive(path: Path) -> list[Values]:
    """ROS's calibrationdata.tar.gz. Nothing is unpacked to the disk."""
    found = {}
    with tarfile.open(path) as archive:
        for member in archive:
            name = Path(member.name).name
            if (
                name in ("left.yaml", "right.yaml", "ost.txt")
                and member.isfile()
                and (file := archive.extractfile(member))
            ):
                found[name] = file.read(MAX_BYTES)
    names = ["left.yaml", "right.yaml"] if "right.yaml" in found else ["ost.txt"]
    return [document for name in names for document in _parse(found[name])]


def _parse(content: bytes) -> list[Values]:
    text = "\n".join(content.decode(json.detect_encoding(content), errors="replace").splitlines())
    text = text.replace("\xa0", " ").strip()  # from web pages
    if text.startswith("<"):
        return [_from_xml(ElementTree.fromstring(text))]
    if re.match(r'\{\s*"', text):
        return [json.loads(text, object_pairs_hook=_unique)]
    if re.search(r"(?im)^\s*camera matrix\s*$", text):
        return _from_ost(text)
    if re.search(r"(?im)^\s*(\[\w+\]\s*$|cam0\s*=)", text):
        parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
        parser.read_string("[top]\n" + "\n".join(line.strip() for line in text.split("\n")))
        return [{name.upper(): dict(parser[name]) for name in parser.sections()}]
    # OpenCV's first line is not valid YAML, and it needs no space after a colon.
    text = re.sub(r"(?m)^(\s*[\w.]+:)(?=\S)", r"\1 ", re.sub(r"(?m)^%YAML.*", "", text))
    first = next(yaml.load_all(_NOTICES.sub("", text).expandtabs(2), _Loader), None)
    return [first if isinstance(first, dict) else {}]


def _from_xml(element: ElementTree.Element) -> Any:
    return _unique([(child.tag, _from_xml(child)) for child in element]) or (element.text or "").strip()


def _from_ost(text: str) -> list[Values]:
    """Each camera has an [image] section, and then its own."""
    keys = {
        "width": "width",
        "height": "height",
        "camera matrix": "k",
        "distortion": "d",
        "rectification": "r",
        "projection": "p",
    }
    cameras = re.split(r"\[image\]", re.sub(r"#.*", "", text))[1:]
    cameras.sort(key=lambda camera: bool(re.search(r"\[.*right.*\]", camera)))
    pattern = rf"(?m)^\s*({'|'.join(keys)})\s*$([-+.,\deE\s]*)"
    return [_unique([(keys[name], entry) for name, entry in re.findall(pattern, camera)]) for camera in cameras]


def _unique(pairs: list[tuple[Any, Any]]) -> Values:
    found: Values = {}
    for key, value in pairs:
        if found.setdefault(str(key), value) != value and key != "_":  # OpenCV's XML names a list's entries so
            raise ValueError(f"`{key}` is given twice, with different values")
    return found


class _Loader(yaml.SafeLoader):
    def construct_values(self, node: Any) -> Values:
        self.flatten_mapping(node)
        return _unique(self.construct_pairs(node, deep=True))


for _tag in ("map", "opencv-matrix", "opencv-nd-matrix"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_values)
