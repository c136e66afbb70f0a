"""One camera's full calibration: how its raw image maps to its rectified one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Camera:
    """A rectified pinhole camera. `tx` is P[3]: minus focal length x the camera's offset in metres."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    tx: float = 0.0

    @classmethod
    def from_info(cls, info: Any, projection: Any = None) -> "Camera":
        """From a CameraInfo's P, or another 3x4 matrix, with its region of interest and binning applied."""
        p, roi = [float(value) for value in (info.p if projection is None else projection)], info.roi
        across, down = info.binning_x or 1, info.binning_y or 1
        return cls(
            width=(roi.width or info.width) // across,
            height=(roi.height or info.height) // down,
            fx=p[0] / across,
            fy=p[5] / down,
            cx=(p[2] - roi.x_offset) / across,
            cy=(p[6] - roi.y_offset) / down,
            tx=p[3] / across,
        )

    def resized(self, width: int, height: int) -> "Camera":
        across, down = width / self.width, height / self.height
        return Camera(
            width, height, self.fx * across, self.fy * down, self.cx * across, self.cy * down, self.tx * across
        )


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
