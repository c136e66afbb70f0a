"""A pair as the matcher should see it: rectified, scaled and shifted, with the geometry following."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.geometry import StereoRig
from gwcnet_ros.rig.rectification import Rectifier
from gwcnet_ros.stereo.images import MIN_SIDE, with_channels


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

    @cached_property
    def grey(self) -> tuple[np.ndarray, np.ndarray]:
        return with_channels(self.left, 1), with_channels(self.right, 1)

    def searching_from(self, start: int) -> tuple[np.ndarray, np.ndarray]:
        """The pair with its right view moved, so that this disparity reads as zero."""
        width = self.right.shape[1]
        return self.left, self.right.take(
            (np.arange(width) - start).clip(0, width - 1), axis=1
        ) if start else self.right

    def really_seen(self, disparity: np.ndarray, valid: np.ndarray, start: int) -> np.ndarray:
        """`valid`, less the pixels that lie on a border in either view."""
        if start:
            columns = np.arange(disparity.shape[1], dtype=np.float32) - disparity
            valid = valid & (columns >= -0.5) & (columns <= disparity.shape[1] - 0.5)
        if self.left_real is not None:
            valid = valid & self.left_real
        if self.right_real is not None:
            rows, columns = (np.arange(length, dtype=np.float32) for length in disparity.shape)
            maps = (columns - disparity, np.broadcast_to(rows[:, None], disparity.shape))
            valid = valid & cv2.remap(self.right_real.view(np.uint8), *maps, cv2.INTER_NEAREST).view(bool)
        return valid


def scaled_size(width: int, height: int, scale: float) -> tuple[int, int]:
    width, height = round(width * scale), round(height * scale)
    if min(width, height) < MIN_SIDE:
        raise InputError(f"`scale` {scale:g} leaves {width}x{height} pixels, under {MIN_SIDE}x{MIN_SIDE}; raise it.")
    return width, height


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
