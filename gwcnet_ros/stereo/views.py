"""A pair as the matcher should see it: rectified, scaled and shifted, with the geometry following."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration
from gwcnet_ros.rig.geometry import StereoRig
from gwcnet_ros.rig.rectification import Rectifier
from gwcnet_ros.stereo.images import MIN_SIDE


@dataclass(frozen=True)
class Views:
    left: np.ndarray
    right: np.ndarray
    rig: StereoRig | None
    # Which pixels of each view the camera really saw; None for all.
    left_real: np.ndarray | None = None
    right_real: np.ndarray | None = None

    def rectified(self, left: Rectifier, right: Rectifier) -> "Views":
        masks = (None if rectifier.real.all() else rectifier.real for rectifier in (left, right))
        return Views(left(self.left), right(self.right), self.rig, *masks)

    def scaled(self, scale: float) -> "Views":
        if scale == 1:
            return self
        width, height = scaled_size(self.left.shape[1], self.left.shape[0], scale)
        left_real, right_real = (
            None if mask is None else resize(mask * np.uint8(255), width, height) == 255
            for mask in (self.left_real, self.right_real)
        )
        rig = self.rig and self.rig.resized(width, height)
        return Views(resize(self.left, width, height), resize(self.right, width, height), rig, left_real, right_real)

    def searching_from(self, min_disparity: int) -> "Views":
        """Moves the right view, and its principal point, so that this disparity reads as zero."""
        if min_disparity == 0:
            return self
        height, width = self.right.shape[:2]
        source = np.arange(width) - min_disparity
        inside, source = (source >= 0) & (source < width), source.clip(0, width - 1)
        real = np.tile(inside, (height, 1)) if self.right_real is None else self.right_real[:, source] & inside
        rig = self.rig and replace(self.rig, cx_gap=self.rig.cx_gap - min_disparity)
        return replace(self, right=self.right.take(source, axis=1), right_real=real, rig=rig)

    def really_seen(self, disparity: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """`valid`, less the pixels that lie on a border in either view."""
        if self.left_real is not None:
            valid = valid & self.left_real
        if self.right_real is not None:
            rows, columns = (np.arange(length, dtype=np.float32) for length in disparity.shape)
            maps = (columns - disparity, np.broadcast_to(rows[:, None], disparity.shape))
            valid = valid & cv2.remap(self.right_real.view(np.uint8), *maps, cv2.INTER_NEAREST).view(bool)
        return valid


class Calibrator:
    """Gives a pair its rig, and keeps the maps that rectify it."""

    def __init__(self) -> None:
        self._rectifier = lru_cache(maxsize=2)(Rectifier)

    def __call__(
        self, left: np.ndarray, right: np.ndarray, cameras: tuple[Calibration, Calibration], baseline: float, raw: bool
    ) -> Views:
        (first, second), size = cameras, (left.shape[1], left.shape[0])
        views = Views(left, right, StereoRig.from_cameras(first.rectified, second.rectified, baseline).fitted_to(*size))
        return views.rectified(self._rectifier(first, *size), self._rectifier(second, *size)) if raw else views


def scaled_size(width: int, height: int, scale: float) -> tuple[int, int]:
    width, height = round(width * scale), round(height * scale)
    if min(width, height) < MIN_SIDE:
        raise InputError(f"`scale` {scale:g} leaves {width}x{height} pixels, under {MIN_SIDE}x{MIN_SIDE}; raise it.")
    return width, height


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
