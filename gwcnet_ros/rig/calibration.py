"""One camera's full calibration: how its raw image maps to its rectified one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gwcnet_ros.rig.geometry import Camera

IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Calibration:
    rectified: Camera  # P
    raw: Camera  # K
    distortion_model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()
    rotation: tuple[float, ...] = IDENTITY  # from the raw frame to the rectified one, row by row

    @classmethod
    def from_info(cls, info: Any) -> "Calibration":
        k = np.reshape(info.k, (3, 3))
        raw = Camera.from_info(info, projection=np.c_[k, np.zeros(3)].ravel())
        return cls(Camera.from_info(info), raw, info.distortion_model, floats(info.d), floats(info.r))


def floats(values: Any) -> tuple[float, ...]:
    return tuple(np.asarray(values, np.float64).ravel().tolist())


def intrinsics(camera: Camera) -> np.ndarray:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
