"""Undistorts and aligns raw images."""

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration, intrinsics

# Each name with whether it is OpenCV's fisheye model. The last three are EuRoC's and Kalibr's.
_MODELS = {"plumb_bob": False, "rational_polynomial": False, "equidistant": True}
_MODELS |= {"": False, "fisheye": True, "radial-tangential": False, "radtan": False, "equi": True}
MAX_COEFFICIENTS = 14


def is_fisheye(model: str) -> bool:
    if model not in _MODELS:
        raise InputError(
            f"The distortion model {model!r} is unknown; use plumb_bob, rational_polynomial or equidistant."
        )
    return _MODELS[model]


def check_lens(calibration: Calibration) -> Calibration:
    rotation, raw = np.reshape(calibration.rotation, (3, 3)), intrinsics(calibration.raw)
    fits = len(np.trim_zeros(np.array(calibration.distortion), "b")) <= _length(calibration)
    sound = np.isfinite([*raw.ravel(), *calibration.distortion]).all() and min(raw[0, 0], raw[1, 1]) > 0
    if not (fits and sound and np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01)):
        raise InputError(
            "The calibration's K, D or R is missing or wrong, so `rectify` cannot work. Calibrate the pair."
        )
    return calibration


def _length(calibration: Calibration) -> int:
    return 4 if is_fisheye(calibration.distortion_model) else MAX_COEFFICIENTS


class Rectifier:
    """For one camera, at one image size. `real` marks the rectified pixels that the raw image covers."""

    def __init__(self, calibration: Calibration, width: int, height: int) -> None:
        raw, rectified = (
            intrinsics(camera.resized(width, height)) for camera in (calibration.raw, calibration.rectified)
        )
        make_maps = (cv2.fisheye if is_fisheye(calibration.distortion_model) else cv2).initUndistortRectifyMap
        padded = np.pad(calibration.distortion, (0, MAX_COEFFICIENTS))[: _length(calibration)]
        rotation = np.reshape(calibration.rotation, (3, 3))
        self._maps = make_maps(raw, padded, rotation, rectified, (width, height), cv2.CV_16SC2)
        self.real = self(np.full((height, width), 255, np.uint8)) == 255

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return cv2.remap(image, *self._maps, cv2.INTER_LINEAR)
