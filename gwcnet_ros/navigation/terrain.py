"""Where each cell lies in the robot's terms: its bearing, its range, and its height over the ground."""

from functools import cached_property
from math import sqrt

import cv2
import numpy as np

from gwcnet_ros.navigation.floor import Floor
from gwcnet_ros.navigation.grid import Grid
from gwcnet_ros.pixels import morph

OBSTACLE_HEIGHT, DROP_DEPTH = 0.04, 0.08  # metres
DISPARITY_MARGIN = 0.6  # pixels by which either must also differ from the ground
MAX_SLOPE = 0.14  # of a ramp: 8 degrees
GROUND_STEP = 0.12  # metres
FAR = np.float32(1e3)
UPRIGHT = np.array([0.0, 1.0, 0.0])
SECTORS = 128  # of the half turn ahead, from the right to the left
BEARINGS = ((np.arange(SECTORS) + 0.5) / SECTORS * np.pi - np.pi / 2).astype(np.float32)


def sector_of(bearings: np.ndarray) -> np.ndarray:
    steps = bearings * np.float32(SECTORS / np.pi) + np.float32(SECTORS / 2)
    return np.minimum(np.maximum(steps, 0), SECTORS - 1).astype(np.intp)


class Terrain:
    """Without a floor, the camera is taken to be level, and every cell to be raised."""

    def __init__(self, grid: Grid, floor: Floor | None, reach: float) -> None:
        self.grid, self.floor, self.reach = grid, floor, reach
        self.down = floor.down if floor else UPRIGHT
        x, y, z = self.down.tolist()
        level = sqrt(1 - z * z)
        self.left, self.ahead = np.array([-y, x, 0]) / level, np.array([-x * z, -y * z, 1 - z * z]) / level
        self.scale = grid.rig.depth_times_disparity
        # For each metre of depth: how far a ray goes down, and how far along the ground.
        self.descent, backwards, rightwards = grid.along(np.array([self.down, -self.ahead, -self.left]))
        self.stride, turn = cv2.cartToPolar(backwards, rightwards)
        self.sector = sector_of(turn - np.float32(np.pi))
        self.disparity = grid.nearest()
        self.known = self.disparity >= 0
        self.depth = np.float32(self.scale) / np.maximum(self.disparity, np.float32(1e-3))
        self.range = self.depth * self.stride

    @cached_property
    def floor_disparity(self) -> np.ndarray:
        return self.descent * np.float32(self.scale / self.floor.height if self.floor else 0)

    @cached_property
    def floor_range(self) -> np.ndarray:
        """Where each ray meets the floor."""
        return self.stride * np.float32(self.scale) / np.maximum(self.floor_disparity, np.float32(self.scale / FAR))

    @cached_property
    def in_view(self) -> np.ndarray:
        """Cells in which the rig could see the floor, or what is above the horizon."""
        limit = np.minimum(self.grid.rays.room - 2 * self.grid.tall, np.float32(self.grid.top_disparity - 8))
        return np.asarray(self.grid.shown & (np.maximum(self.floor_disparity, 0) < limit))

    @cached_property
    def height(self) -> np.ndarray:
        """Of each cell's highest pixel, over the floor's plane."""
        if not self.floor:
            return np.asarray(-self.descent * self.depth)
        slope = self.down[1] * self.scale / self.floor.height / self.grid.rig.left.fy
        return np.asarray((self.grid.nearest(slope) - self.floor_disparity) * self.depth * self._metres_per_pixel)

    @cached_property
    def raised(self) -> np.ndarray:
        if not self.floor:
            return self.known
        return np.asarray(self.known & (self._over_ground > np.maximum(self._noise, np.float32(OBSTACLE_HEIGHT))))

    @cached_property
    def sunken(self) -> np.ndarray:
        if not self.floor:
            return np.zeros_like(self.known)
        below = self.known & (self._over_ground < -np.maximum(2 * self._noise, np.float32(DROP_DEPTH)))
        return morph(below & (self.floor_range < self.reach), cv2.MORPH_OPEN, 3, 3)

    @cached_property
    def is_ground(self) -> np.ndarray:
        return np.asarray(self.known & ~self.raised & ~self.sunken)

    def points(self, cells: np.ndarray, ranges: np.ndarray, heights: np.ndarray | None = None) -> np.ndarray:
        """Nx3, on the rays of cells that are given by flat index; or above or below them."""
        depth = ranges / self.stride.take(cells)
        points = self.grid.rays.directions.take(cells, 1) * depth
        if heights is not None and self.floor:
            points += self.down[:, None] * (self.floor.height - heights - self.descent.take(cells) * depth)
        return points.T

    @cached_property
    def _metres_per_pixel(self) -> np.float32:
        """Of height, for a pixel of disparity at a depth of 1."""
        return np.float32(self.floor.height / self.scale if self.floor else 0)

    @cached_property
    def _noise(self) -> np.ndarray:
        return np.asarray(self.depth * (DISPARITY_MARGIN * self._metres_per_pixel))

    @cached_property
    def _over_ground(self) -> np.ndarray:
        """The ground follows gentle slopes from the bottom of each column up, but only where it is seen to go on."""
        near = self.known & (self.range < self.reach + 0.5) & (np.abs(self.height) < 2 * MAX_SLOPE * self.range)
        rows = np.flatnonzero(near.any(axis=1))[::-1]
        # Near rows are close together on the floor, so most can be skipped.
        stages = np.minimum(self.floor_range[rows, near.shape[1] // 2], self.reach) // GROUND_STEP
        rows = rows[(np.diff(stages, prepend=-1) > 0) | ((stages == stages[-1:]) & (rows % 2 == 0))]
        height, ranges, near = self.height[rows], self.range[rows], near[rows]
        tolerance = np.maximum(self._noise[rows], np.float32(OBSTACLE_HEIGHT))
        # Gaps allow nothing, or the ground could climb unseen.
        last = np.maximum.accumulate(ranges * near)
        allowed = np.diff(last, axis=0, prepend=last[:1]).clip(0, 0.3) * np.float32(MAX_SLOPE) * near
        is_off = (np.abs(np.abs(height) - tolerance) < tolerance / 2) & (allowed > MAX_SLOPE * GROUND_STEP / 4)
        if not len(rows) or not morph(is_off, cv2.MORPH_ERODE, 1, 9)[:, 4:-4].any():  # nothing slopes
            return self.height
        ground = _follow(np.where(near, height, FAR), allowed, tolerance)
        # A ramp stays up; a bump that the floor goes on behind is an obstacle with blurred edges.
        ahead = cv2.erode(ground, np.ones((5, 1), np.uint8), anchor=(0, 0))
        ground = cv2.blur(np.maximum(ahead, np.minimum(ground, (ground - OBSTACLE_HEIGHT / 2).clip(0))), (3, 1))
        return np.asarray(self.height - ground[np.searchsorted(-rows, -np.arange(len(self.height)), "right")])


def _follow(heights: np.ndarray, allowed: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """The ground before the first row, and after each. Where something hides it, it keeps its last height."""
    columns = np.arange(heights.shape[1])
    ground, expected = np.zeros((len(heights) + 1, len(columns)), np.float32), np.zeros(len(columns))
    for step, row in enumerate(heights):
        gap = row - expected
        size = np.abs(gap)
        seen = (size < tolerance[step]).nonzero()[0]
        ground[step + 1] = ground[step]
        if len(seen):
            ground[step + 1, seen] = found = (expected + np.copysign(np.minimum(size, allowed[step]), gap))[seen]
            expected = np.interp(columns, seen, found)  # so that it is found again behind a thing
    return ground
