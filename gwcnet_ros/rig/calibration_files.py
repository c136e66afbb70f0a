"""Stereo calibrations from YAML: ROS camera files, `ros2 topic echo` dumps, OpenCV's dialect, EuRoC and Kalibr."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import yaml

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration, Camera, floats, intrinsics
from gwcnet_ros.rig.rectification import is_fisheye
from gwcnet_ros.settings import RigSettings

Values = dict[str, Any]
_ROS_KEYS = {
    "image_width": "width",
    "image_height": "height",
    "camera_matrix": "k",
    "distortion_coefficients": "d",
    "rectification_matrix": "r",
    "projection_matrix": "p",
}


class _Loader(yaml.SafeLoader):
    def construct_matrix(self, node: Any) -> dict:
        return self.construct_mapping(node, deep=True)


_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.construct_matrix)


def configured_calibrations(settings: RigSettings) -> tuple[Calibration, Calibration] | None:
    """None if the settings name no files."""
    if not settings.left_calibration:
        return None
    return read_calibrations(settings.left_calibration, settings.right_calibration)


def read_calibrations(left_path: str, right_path: str) -> tuple[Calibration, Calibration]:
    """For a Kalibr camchain, which holds both cameras, give the same file twice."""
    left, right = _read(left_path), _read(right_path)
    if "cam0" in left or "T_BS" in left:
        with _naming(f"{left_path} with {right_path}"):
            return _from_extrinsics(left, right)
    with _naming(left_path):
        first = _from_ros(left)
    with _naming(right_path):
        return first, _from_ros(right)


def _read(name: str) -> Values:
    path = Path(name.removeprefix("file://")).expanduser()
    try:
        # OpenCV's first line is not valid YAML. A topic dump holds many messages, of which the first will do.
        values = next(yaml.load_all(path.read_bytes().replace(b"%YAML:", b"#"), _Loader), None)
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}. Check the path.") from error
    except yaml.YAMLError as error:
        raise InputError(f"The calibration {path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} holds no calibration. Give the YAML file that the calibration tool wrote.")
    return values


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, cv2.error) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{source} is not a usable calibration: {cause}. Expected ROS or EuRoC camera files, or a Kalibr camchain."
        ) from error


def _numbers(values: Values, key: str, count: int | None = None) -> tuple[float, ...]:
    """Stated rows and columns are ignored: vendors swap them."""
    entry = values[key]
    numbers = floats(entry["data"] if isinstance(entry, dict) else entry)
    if (count and len(numbers) != count) or not np.isfinite(numbers).all():
        raise ValueError(f"`{key}` must hold {count or 'only'} finite numbers, and has {list(numbers)}")
    return numbers


def _from_ros(values: Values) -> Calibration:
    lowered = {str(key).lower(): value for key, value in values.items()}
    values = lowered | {long: lowered[short] for long, short in _ROS_KEYS.items() if short in lowered}
    region = dict.fromkeys(("x_offset", "y_offset", "width", "height"), 0) | values.get("roi", {})
    info = SimpleNamespace(
        width=int(values["image_width"]),
        height=int(values["image_height"]),
        distortion_model=str(values.get("distortion_model", "plumb_bob")),
        k=_numbers(values, "camera_matrix", 9),
        d=_numbers(values, "distortion_coefficients"),
        r=_numbers(values, "rectification_matrix", 9),
        p=_numbers(values, "projection_matrix", 12),
        binning_x=values.get("binning_x", 0),
        binning_y=values.get("binning_y", 0),
        roi=SimpleNamespace(**region),
    )
    return Calibration.from_info(info)


def _from_extrinsics(left: Values, right: Values) -> tuple[Calibration, Calibration]:
    """These files give each camera's pose, so the rectification is worked out here."""
    if "cam0" in left:
        left, right = left["cam0"], right["cam1"]
        left_to_right = np.reshape(_numbers(right, "T_cn_cnm1", 16), (4, 4))
    else:
        left_pose, right_pose = (np.reshape(_numbers(side, "T_BS", 16), (4, 4)) for side in (left, right))
        left_to_right = np.linalg.solve(right_pose, left_pose)
    rotation, shift = left_to_right[:3, :3].copy(), left_to_right[:3, 3:].copy()
    if not abs(shift[0, 0]) > abs(shift[1, 0]):
        raise ValueError("its cameras are not side by side")

    lenses = [_lens(side) for side in (left, right)]
    (camera, model, _), matrices = lenses[0], [part for raw, _, d in lenses for part in (intrinsics(raw), np.array(d))]
    geometry = (*matrices, (camera.width, camera.height), rotation, shift)
    if is_fisheye(model):
        solved = cv2.fisheye.stereoRectify(*geometry, cv2.CALIB_ZERO_DISPARITY)
    else:
        solved = cv2.stereoRectify(*geometry, alpha=0)
    first, second = (
        Calibration(
            Camera(raw.width, raw.height, *floats(p[[0, 1, 0, 1, 0], [0, 1, 2, 2, 3]])), raw, name, d, floats(r)
        )
        for (raw, name, d), r, p in zip(lenses, solved[:2], solved[2:4], strict=True)
    )
    return first, second


def _lens(values: Values) -> tuple[Camera, str, tuple[float, ...]]:
    if values.get("camera_model", "pinhole") != "pinhole":
        raise ValueError(f"its camera model is {values['camera_model']}, not pinhole")
    width, height = map(int, _numbers(values, "resolution", 2))
    distortion = _numbers(
        values, "distortion_coeffs" if "distortion_coeffs" in values else "distortion_coefficients", 4
    )
    return Camera(width, height, *_numbers(values, "intrinsics", 4)), str(values["distortion_model"]), distortion
