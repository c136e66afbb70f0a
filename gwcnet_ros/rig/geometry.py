"""A rectified pair: its geometry, and how it is made from the images that come."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from math import floor
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.rig.calibration import IDENTITY, Numbers, square
from gwcnet_ros.rig.lens import Camera, Lens

# The search starts at 0 unless that would waste more pixels of the range than this.
TOLERATED_GAP = 16


class Direction(Enum):
    """Where the second camera is. Matching needs it to the right, so other pairs are mirrored or transposed."""

    RIGHT = (0, 1)
    LEFT = (0, -1)
    DOWN = (1, 1)
    UP = (1, -1)

    def __init__(self, axis: int, sign: int) -> None:
        self.axis, self.sign = axis, sign

    @property
    def matrix(self) -> np.ndarray:
        """From the upright frame to the one in which the pair is matched."""
        return np.diag([self.sign, 1.0, 1.0]) @ np.eye(3)[[self.axis, 1 - self.axis, 2]]

    def turn(self, image: np.ndarray) -> np.ndarray:
        image = cv2.transpose(image) if self.axis else image
        return cv2.flip(image, 1) if self.sign < 0 else image

    def turn_back(self, image: np.ndarray) -> np.ndarray:
        image = cv2.flip(image, 1) if self.sign < 0 else image
        return cv2.transpose(image) if self.axis else image

    def turn_camera(self, c: Camera) -> Camera:
        c = Camera(c.height, c.width, c.fy, c.fx, c.cy, c.cx) if self.axis else c
        return replace(c, cx=c.width - 1 - c.cx) if self.sign < 0 else c


class Source(NamedTuple):
    """How one camera's images become a rectified view."""

    lens: Lens
    rotation: Numbers  # from the camera's frame to the view's
    view: Camera

    @property
    def changes_nothing(self) -> bool:
        return self.lens.is_ideal and self.rotation == IDENTITY and self.lens.camera == self.view


@dataclass(frozen=True)
class RectifiedRig:
    """Along the baseline, depth is focal length x baseline / (left pixel - right pixel - gap)."""

    left: Camera
    right: Camera  # the same, but for its principal point along the baseline
    baseline: float  # metres
    sources: tuple[Source, Source]
    direction: Direction = Direction.RIGHT
    rotation: Numbers = IDENTITY  # from the frame that points are given in to the left view's
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()  # said once

    @cached_property
    def matched(self) -> Camera:
        """The left camera, as its images are matched."""
        return self.direction.turn_camera(self.left)

    @cached_property
    def cx_gap(self) -> float:
        """The disparity of what is infinitely far."""
        return self.matched.cx - self.direction.turn_camera(self.right).cx

    @property
    def search_start(self) -> int:
        if -0.5 <= self.cx_gap <= TOLERATED_GAP:
            return 0
        return floor(self.cx_gap)

    @property
    def depth_times_disparity(self) -> float:
        return self.matched.fx * self.baseline

    def resized(self, width: int, height: int) -> "RectifiedRig":
        return replace(self, left=self.left.resized(width, height), right=self.right.resized(width, height))

    @cached_property
    def rays(self) -> list[np.ndarray]:
        """x, y and z of each pixel's point at a depth of 1. Each broadcasts to HxW."""
        x = ((np.arange(self.left.width) - self.left.cx) / self.left.fx)[None]
        y = ((np.arange(self.left.height) - self.left.cy) / self.left.fy)[:, None]
        rays = [x, y, np.ones((1, 1))]
        if self.rotation != IDENTITY:
            rays = [a * x + b * y + c for a, b, c in square(self.rotation).T]
        return [each.astype(np.float32) for each in rays]
