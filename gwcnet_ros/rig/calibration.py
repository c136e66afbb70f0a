"""What a file or a CameraInfo says of one camera."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gwcnet_ros.rig.lens import Camera, Lens, Size

Numbers = tuple[float, ...]  # a matrix, row by row; unlike an array, it can be compared and hashed
IDENTITY: Numbers = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


def floats(values: Any) -> Numbers:
    return tuple(np.asarray(values, np.float64).ravel().tolist())


def square(numbers: Numbers) -> np.ndarray:
    return np.reshape(numbers, (round(len(numbers) ** 0.5), -1))


def is_rotation(matrix: np.ndarray) -> bool:
    return bool(np.allclose(matrix @ matrix.T, np.eye(3), atol=0.01) and np.linalg.det(matrix) > 0)


def camera_from(matrix: Any, size: Size) -> Camera:
    """From K or P."""
    m = np.reshape(floats(matrix), (3, -1))
    return Camera(*size, *floats(m[[0, 1, 0, 1], [0, 1, 2, 2]]), *floats(m[:2, 3:]))


@dataclass(frozen=True)
class Calibration:
    """A lens, with its pose or a rectification that was made for it, or both. An unknown size is 0x0."""

    lens: Lens
    pose: Numbers | None = None  # 4x4, from a frame that both cameras share to this camera's
    rectified: Camera | None = None  # P
    rotation: Numbers = IDENTITY  # R, from the camera's frame to the rectified one
    window: tuple[float, float] = (0.0, 0.0)  # where the region of interest starts
    p_is_turned: bool = False  # P holds K x R, as ROS's calibrator writes it for fisheyes
    doubts: tuple[str, ...] = ()

    @classmethod
    def of_rectified(cls, camera: Camera) -> "Calibration":
        return cls(Lens(replace(camera, tx=0.0, ty=0.0)), rectified=camera)

    @classmethod
    def from_matrices(cls, size: Size, model: str, k: Any, d: Any, r: Any, p: Any) -> "Calibration":
        lens = Lens(camera_from(k, size), model, floats(d))
        is_turned = np.abs(floats(p)[8:10]).max() > 1e-7
        return cls(lens, None, camera_from(p, size), floats(r), p_is_turned=bool(is_turned))

    @classmethod
    def from_info(cls, info: Any) -> "Calibration":
        """With the CameraInfo's region of interest and binning applied."""
        whole = cls.from_matrices((info.width, info.height), info.distortion_model, info.k, info.d, info.r, info.p)
        assert whole.rectified is not None
        across, down, roi = info.binning_x or 1, info.binning_y or 1, info.roi
        width, height = (roi.width or info.width) // across, (roi.height or info.height) // down
        if not (width and height):
            return whole
        # How far the principal point is from the corner, in halves of the sensor.
        reach = 2 * whole.rectified.cx / info.width, 2 * whole.rectified.cy / max(info.height, 1)
        binned_already = across * down > 1 and np.allclose(np.multiply(reach, (across, down)), 1, atol=0.25)

        def applied(camera: Camera) -> Camera:
            if binned_already:
                return camera.cropped(roi.x_offset / across, roi.y_offset / down, width, height)
            return camera.cropped(roi.x_offset, roi.y_offset, width * across, height * down).resized(width, height)

        doubts = []
        if binned_already:
            doubts.append("CameraInfo's K and P are binned already, so its binning is not applied. Correct the driver.")
        elif not 0.7 < reach[0] < 1.4 and abs(reach[1] - reach[0]) < 0.1 * reach[0]:
            doubts.append(
                f"The principal point is far from the middle of {info.width}x{info.height}. Unless the images are "
                "cropped, K and P are of another resolution, and depth is wrong; calibrate at this one."
            )
        return replace(
            whole,
            lens=replace(whole.lens, camera=applied(whole.lens.camera)),
            rectified=applied(whole.rectified),
            window=(roi.x_offset / across, roi.y_offset / down),
            doubts=tuple(doubts),
        )
