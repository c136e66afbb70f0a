"""A pair as the matcher should see it: rectified, scaled and turned, with the geometry following."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.geometry import Direction, RectifiedRig
from gwcnet_ros.stereo.images import MAX_LONG_SIDE, MIN_SIDE, with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher, StereoResult


@dataclass(frozen=True)
class Views:
    left: np.ndarray
    right: np.ndarray
    rig: RectifiedRig | None
    # Which pixels of each view show the scene; None for all.
    left_real: np.ndarray | None = None
    right_real: np.ndarray | None = None

    @property
    def direction(self) -> Direction:
        return self.rig.direction if self.rig else Direction.RIGHT

    @cached_property
    def turned(self) -> tuple[np.ndarray, np.ndarray]:
        """With the second camera to the right."""
        return self.direction.turn(self.left), self.direction.turn(self.right)

    @cached_property
    def grey(self) -> tuple[np.ndarray, np.ndarray]:
        """Turned too."""
        return with_channels(self.turned[0], 1), with_channels(self.turned[1], 1)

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

    def matched_size(self, start: int) -> tuple[int, int]:
        """Height and width. A search from below zero widens the pair, so that no column is lost."""
        height, width = self.turned[0].shape[:2]
        return height, min(width + max(-start, 0), max(width, MAX_LONG_SIDE))

    def model_input(self, channels: int, start: int) -> tuple[np.ndarray, np.ndarray]:
        """The turned pair, moved so that the disparity `start` becomes 0."""
        left, right = self.grey if channels == 1 else self.turned
        if not start:
            return left, right
        width = self.matched_size(start)[1]
        margin = width - left.shape[1]
        return _shifted(left, margin, width), _shifted(right, margin + start, width)

    def match(self, matcher: StereoMatcher, start: int) -> StereoResult:
        """Of the turned pair, searched from the disparity `start`."""
        found = matcher(*self.model_input(matcher.backend.input_format.channels, start))
        if not start:
            return self._where_seen(found, start)
        margin = found.valid.shape[1] - self.turned[0].shape[1]
        disparity = found.disparity[:, margin:] + np.float32(start)
        result = replace(
            found,
            disparity=disparity,
            confidence=found.confidence[:, margin:].copy(),
            valid=found.valid[:, margin:].copy(),
        )
        return self._where_seen(result, start)

    def upright(self, result: StereoResult) -> StereoResult:
        if self.direction is Direction.RIGHT:
            return result
        back = self.direction.turn_back
        valid = back(result.valid.view(np.uint8)).view(bool)
        return replace(result, disparity=back(result.disparity), confidence=back(result.confidence), valid=valid)

    def valid_share(self, result: StereoResult) -> float:
        """Of the pixels that show the scene."""
        shown = result.valid.size if self.left_real is None else np.count_nonzero(self.left_real)
        return np.count_nonzero(result.valid) / max(shown, 1)

    def _where_seen(self, result: StereoResult, start: int) -> StereoResult:
        """Pixels that are masked, or lie on a border in either view, are invalid."""
        valid, width = result.valid, result.valid.shape[1]
        if self.left_real is not None:
            shown = self.direction.turn(self.left_real.view(np.uint8)).view(bool)
            valid &= shown
            np.multiply(result.confidence, shown, out=result.confidence)
        if self.right_real is not None:
            rows, columns = (np.arange(length, dtype=np.float32) for length in valid.shape)
            maps = columns - result.disparity, np.broadcast_to(rows[:, None], valid.shape)
            valid &= cv2.remap(self.direction.turn(self.right_real.view(np.uint8)), *maps, cv2.INTER_NEAREST).view(bool)
        elif start:
            columns = np.arange(width, dtype=np.float32) - result.disparity
            valid &= (columns >= -0.5) & (columns <= width - 0.5)
        return result


def _shifted(view: np.ndarray, shift: int, width: int) -> np.ndarray:
    """Moved to the right, with its edge columns repeated."""
    cut = min(max(-shift, 0), view.shape[1] - 1)
    return cv2.copyMakeBorder(view[:, cut:], 0, 0, max(shift, 0), width, cv2.BORDER_REPLICATE)[:, :width]


def scaled_size(width: int, height: int, scale: float) -> tuple[int, int]:
    width, height = round(width * scale), round(height * scale)
    if min(width, height) < MIN_SIDE:
        raise InputError(f"`scale` {scale:g} leaves {width}x{height} pixels, under {MIN_SIDE}x{MIN_SIDE}; raise it.")
    return width, height


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
