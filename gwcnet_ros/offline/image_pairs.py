"""Finds the stereo pairs in two images, two folders, or side-by-side images or video."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.stereo.files import IMAGE_SUFFIXES, files_by_name, read_image
from gwcnet_ros.stereo.images import check_frame_size, halves

NAMES_SHOWN = 5
MAX_DAMAGED_FRAMES = 10_000  # in a row

log = logging.getLogger(__name__)


class NamedPair(NamedTuple):
    name: str
    views: tuple[np.ndarray, np.ndarray] | InputError
    rig: StereoRig | None = None

    def images(self) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(self.views, InputError):
            raise self.views
        return self.views


class PairSource(NamedTuple):
    read: Callable[[], Iterator[NamedPair]]
    expected: int | None  # a video only estimates its length
    has_name: Callable[[str], object] = bool
    files: Sequence[Path] = ()


def find_pairs(left: Path, right: Path | None) -> PairSource:
    """Without `right`, each image or video frame holds both views, the left one first."""
    paths = [left, right] if right else [left]
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
    if right and left.samefile(right):
        raise InputError(f"{left} is given as both views. If it holds them side by side, give it once.")
    if not right:
        log.info("Reading %s as two views side by side, the left one first.", left)
    if all(path.is_dir() for path in paths):
        return _from_files(_paired(left, right) if right else {name: [path] for name, path in _images(left).items()})
    if all(path.is_file() and cv2.haveImageReader(str(path)) for path in paths):
        return _from_files({left.stem: paths})
    if right:
        raise InputError(
            f"{left} and {right} must be two undamaged images, or two folders. Frames of two videos have no names "
            "to be paired by; give one side-by-side video."
        )
    return _from_video(left)


def _images(folder: Path) -> dict[str, Path]:
    images = files_by_name(folder, IMAGE_SUFFIXES)
    if not images:
        raise InputError(f"{folder} holds no images ({', '.join(IMAGE_SUFFIXES)}); give the folder that does.")
    return images


def _paired(left: Path, right: Path) -> dict[str, list[Path]]:
    lefts, rights = _images(left), _images(right)
    partners = {name: name if name in rights else _for_right(name) for name in lefts}
    pairs = {name: [lefts[name], rights.pop(partner)] for name, partner in partners.items() if partner in rights}
    single = [str(path) for path in (*(lefts[name] for name in lefts if name not in pairs), *rights.values())]
    if not pairs:
        raise InputError(
            f"No image in {left} has a partner in {right}: compare {single[0]} and {single[-1]}. "
            "Give both views of a frame the same name."
        )
    if single:
        shown = ", ".join(single[:NAMES_SHOWN]) + (", ..." if len(single) > NAMES_SHOWN else "")
        log.warning("Leaving out %d images that have no partner of the same name: %s", len(single), shown)
    return pairs


def _for_right(name: str) -> str:
    """`left01` goes with `right01`, and `01_L` with `01_R`."""
    words = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}
    return re.sub(r"left|Left|LEFT|(?<![a-zA-Z])[lL](?![a-zA-Z])", lambda found: words[found[0]], name)


def _from_files(pairs: dict[str, list[Path]]) -> PairSource:
    def views(paths: list[Path]) -> tuple[np.ndarray, np.ndarray]:
        first, *others = map(read_image, paths)
        return (first, others[0]) if others else halves(first)

    def read() -> Iterator[NamedPair]:
        return (named_pair(name, partial(views, paths)) for name, paths in pairs.items())

    return PairSource(read, len(pairs), pairs.__contains__, [path for paths in pairs.values() for path in paths])


def _from_video(path: Path) -> PairSource:
    # Absolute, so that no name is taken for a URL.
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    check_frame_size(*(int(video.get(side)) for side in (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)))
    expected = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    frames = _frames(video, expected)
    if not video.isOpened() or (first := next(frames, None)) is None:
        raise InputError(f"{path} is damaged, or is no image or video that OpenCV reads. Convert it to PNG or MP4.")

    def views() -> tuple[np.ndarray, np.ndarray]:
        return halves(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB))

    def read() -> Iterator[NamedPair]:
        due, reached = 0, 0.0
        for number in chain([first], frames):
            if number > due:
                yield NamedPair(f"{path.stem}_{due:06}", InputError(f"{number - due} frames of {path} are damaged."))
            # Some videos only estimate their frames, from their duration.
            reached = max(number, video.get(cv2.CAP_PROP_POS_MSEC) * video.get(cv2.CAP_PROP_FPS) / 1e3) + 1
            due = number + 1
            yield named_pair(f"{path.stem}_{number:06}", views)
        video.release()
        if reached < expected - 1.5:
            cause = f"{path} ends after {due} of the {expected} frames that it claims; it is damaged or cut short."
            yield NamedPair(f"{path.stem}_{due:06}", InputError(cause))

    return PairSource(
        read, expected if expected > 0 else None, re.compile(rf"{re.escape(path.stem)}_\d+").fullmatch, [path]
    )


def _frames(video: cv2.VideoCapture, expected: int) -> Iterator[int]:
    """The number of each frame that can be grabbed. Damage looks like the end, until a later frame comes."""
    failures = 0
    for number in count():
        if video.grab():
            failures = 0
            yield number
        elif number >= expected > 0 or failures >= MAX_DAMAGED_FRAMES:
            return
        else:
            failures += 1


def named_pair(name: str, read: Callable[[], tuple[np.ndarray, np.ndarray]]) -> NamedPair:
    try:
        return NamedPair(name, read())
    except InputError as error:
        return NamedPair(name, error)
