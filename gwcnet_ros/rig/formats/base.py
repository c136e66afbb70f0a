"""What every reader gives, and what they share."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gwcnet_ros.rig.calibration import Calibration, Numbers, floats
from gwcnet_ros.rig.lens import Size

Values = dict[str, Any]
NO_SIZE: Size = (0, 0)
ORIGIN = floats(np.eye(4))


@dataclass(frozen=True)
class CalibrationFile:
    modes: tuple[tuple[Calibration, Calibration], ...]  # left and right, at each resolution that was calibrated
    has_size: bool = True
    crops: bool = False  # the camera reaches other sizes by scaling, and keeping the middle rows
    unknown_unit: str = ""  # why the baseline cannot be trusted

    @classmethod
    def of(cls, left: Calibration, right: Calibration) -> "CalibrationFile":
        return cls(((left, right),))

    @property
    def is_for_raw_images(self) -> bool:
        return any(each.rectified is None for each in self.modes[0])


@dataclass
class Cameras:
    """All the cameras in a file. Each has one calibration for each resolution."""

    by_name: dict[str, list[Calibration]]
    pair: tuple[str, ...] = ()  # the stereo pair, if the file names it
    traits: dict[str, Any] = field(default_factory=dict)  # fields of CalibrationFile

    @classmethod
    def of(cls, *calibrations: Calibration, **traits: Any) -> "Cameras":
        return cls({name: [each] for name, each in zip(("left", "right"), calibrations, strict=False)}, traits=traits)


def numbers(values: Values, key: str, *counts: int) -> Numbers:
    """Stated rows and columns are ignored: vendors swap them."""
    entry = values[key]["data"] if isinstance(values[key], dict) else values[key]
    try:
        found = floats(re.findall(r"[^\s;\[\]]+", entry) if isinstance(entry, str) else entry)
    except (TypeError, ValueError):
        raise ValueError(f"`{key}` must hold numbers, with a point before their decimals") from None
    if (counts and len(found) not in counts) or not np.isfinite(found).all():
        expected = " or ".join(map(str, counts)) or "only"
        raise ValueError(f"`{key}` must hold {expected} finite numbers, and has {list(found[:20])}")
    return found


def number(values: Values, key: str, default: float | None = None) -> float:
    return numbers(values, key, 1)[0] if key in values or default is None else default


def size_from(*sides: float) -> Size:
    width, height = sides
    if not all(0 < side < 1e5 and side == int(side) for side in sides):
        raise ValueError(f"{width:g}x{height:g} is no size of an image")
    return int(width), int(height)


def transform(values: Values, key: str) -> np.ndarray:
    return np.vstack([np.reshape(numbers(values, key, 12, 16)[:12], (3, 4)), [0, 0, 0, 1]])


def pose_from(rotation: Any, translation: Any) -> np.ndarray:
    return np.vstack([np.c_[np.reshape(rotation, (3, 3)), np.ravel(translation)], [0, 0, 0, 1]])
