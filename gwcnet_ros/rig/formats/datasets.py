"""KITTI, in metres, and Middlebury, in millimetres."""

import re
from dataclasses import replace

from gwcnet_ros.rig.calibration import Calibration, camera_from
from gwcnet_ros.rig.formats.base import NO_SIZE, Cameras, Values, number, numbers, size_from


def read_kitti(values: Values) -> Cameras | None:
    if raw := [key[-2:] for key in values if re.fullmatch(r"P_rect_\d\d", key)]:
        return Cameras({f"cam{int(name)}": [_from_raw_data(values, name)] for name in raw})
    if not isinstance(values.get("P0"), str):  # odometry and object
        return None
    views = {
        f"cam{key[1]}": camera_from(numbers(values, key, 12), NO_SIZE) for key in values if re.fullmatch(r"P\d", key)
    }
    return Cameras({name: [Calibration.of_rectified(view)] for name, view in views.items()}, traits={"has_size": False})


def _from_raw_data(values: Values, name: str) -> Calibration:
    if f"K_{name}" not in values:  # programs keep only the rectified half
        size = size_from(*numbers(values, f"S_rect_{name}", 2))
        return Calibration.of_rectified(camera_from(numbers(values, f"P_rect_{name}", 12), size))
    raw_size, size = (size_from(*numbers(values, f"{key}_{name}", 2)) for key in ("S", "S_rect"))
    k, d, r, p = (
        numbers(values, f"{key}_{name}", count) for key, count in (("K", 9), ("D", 5), ("R_rect", 9), ("P_rect", 12))
    )
    return replace(Calibration.from_matrices(raw_size, "plumb_bob", k, d, r, p), rectified=camera_from(p, size))


def read_middlebury(document: Values) -> Cameras | None:
    values = document.get("TOP", {})
    if "cam0" not in values:
        return None
    size = size_from(number(values, "width"), number(values, "height"))
    left, right = (camera_from(numbers(values, key, 9), size) for key in ("cam0", "cam1"))
    right = replace(right, tx=-right.fx * number(values, "baseline") / 1000)
    return Cameras.of(*map(Calibration.of_rectified, (left, right)))
