"""The geometry of a rectified pair of cameras."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose, isfinite

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration, Camera
from gwcnet_ros.rig.rectification import check_lens

MIN_BASELINE, MAX_BASELINE = 0.005, 2.0
WIDEST_VIEW, MAX_FOCAL_LENGTH = 25, 1e5  # the first is 170 degrees, as pixels over focal length


@dataclass(frozen=True)
class StereoRig:
    """Depth is fx x baseline / (x_left - x_right - cx_gap)."""

    left: Camera
    baseline: float  # metres
    cx_gap: float = 0.0  # the left principal point's column minus the right's
    warnings: tuple[str, ...] = ()
    sources: tuple[Calibration, Calibration] | None = None  # of raw images; None if they come rectified

    @classmethod
    def from_calibrations(cls, left: Calibration, right: Calibration, baseline: float, rectify: bool) -> "StereoRig":
        rig = cls.from_cameras(left.rectified, right.rectified, baseline)
        return replace(rig, sources=(check_lens(left), check_lens(right))) if rectify else rig

    @classmethod
    def from_cameras(cls, left: Camera, right: Camera, baseline: float = 0.0) -> "StereoRig":
        """A positive `baseline` overrides the one in the calibration."""
        for side, camera in (("left", left), ("right", right)):
            if not (
                all(map(isfinite, vars(camera).values())) and min(camera.fx, camera.fy, camera.width, camera.height) > 0
            ):
                raise InputError(
                    f"The {side} CameraInfo has no usable size or matrix P, so the camera is not calibrated. "
                    "Calibrate the pair; the `baseline` setting alone cannot replace a focal length."
                )
            _check_focal_length(side, camera)
        _check_rectified_together(left, right)
        signed = baseline or left.tx / left.fx - right.tx / right.fx
        _check_baseline(abs(signed), overridden=baseline > 0)
        misplaced = (
            "CameraInfo puts the right camera on the left. Using the baseline's size; check the order of the cameras."
        )
        return cls(replace(left, tx=0.0), abs(signed), left.cx - right.cx, (misplaced,) if signed < 0 else ())

    def fitted_to(self, width: int, height: int) -> "StereoRig":
        """The rig for images of another size than the calibration's."""
        if (width, height) == (self.left.width, self.left.height):
            return self
        sizes = f"The images are {width}x{height} but CameraInfo describes {self.left.width}x{self.left.height}"
        if abs(self.left.height * width / self.left.width - height) > 1:
            raise InputError(f"{sizes}, another aspect ratio. Publish the calibration of this resolution.")
        warning = f"{sizes}; scaling the calibration. That is wrong if the camera crops instead of resizing."
        return replace(self.resized(width, height), warnings=(*self.warnings, warning))

    def resized(self, width: int, height: int) -> "StereoRig":
        return replace(self, left=self.left.resized(width, height), cx_gap=self.cx_gap * width / self.left.width)

    @property
    def depth_times_disparity(self) -> float:
        return self.left.fx * self.baseline

    @cached_property
    def rays(self) -> tuple[np.ndarray, np.ndarray]:
        """X / Z of each column, as 1xW, and Y / Z of each row, as Hx1."""
        camera = self.left
        columns, rows = (
            (np.arange(camera.width) - camera.cx) / camera.fx,
            (np.arange(camera.height) - camera.cy) / camera.fy,
        )
        return columns.astype(np.float32)[None], rows.astype(np.float32)[:, None]


def _check_focal_length(side: str, camera: Camera) -> None:
    for focal, pixels in ((camera.fx, camera.width), (camera.fy, camera.height)):
        if not pixels / WIDEST_VIEW <= focal <= MAX_FOCAL_LENGTH:
            raise InputError(
                f"The {side} camera's focal length is {focal:.4g} px, which no lens has at {camera.width}x"
                f"{camera.height}. Give it in pixels, or calibrate the pair again."
            )


def _check_rectified_together(left: Camera, right: Camera) -> None:
    same_size = (left.width, left.height) == (right.width, right.height)
    same_focal = isclose(left.fx, right.fx, rel_tol=0.01) and isclose(left.fy, right.fy, rel_tol=0.01)
    if not (same_size and same_focal and abs(left.cy - right.cy) <= 2):
        summaries = [f"{c.width}x{c.height}, fx {c.fx:.1f}, fy {c.fy:.1f}, cy {c.cy:.1f}" for c in (left, right)]
        raise InputError(
            f"The left calibration ({summaries[0]}) and the right ({summaries[1]}) are not of one rectified pair. "
            "Calibrate the cameras together, as a stereo pair."
        )


def _check_baseline(baseline: float, overridden: bool) -> None:
    if MIN_BASELINE <= baseline <= MAX_BASELINE:
        return
    if overridden:
        raise InputError(f"`baseline` is {baseline:g} m; it must be from {MIN_BASELINE} to {MAX_BASELINE:g} m.")
    cause = (
        "P[3] is probably in millimetres or centimetres"
        if baseline > MAX_BASELINE
        else "both cameras have about the same P[3]"
    )
    raise InputError(
        f"CameraInfo gives a baseline of {baseline:.4g} m: {cause}. "
        "Correct the calibration, or set `baseline` to the distance between the cameras in metres."
    )
