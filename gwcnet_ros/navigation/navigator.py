"""From one frame after another to what a costmap should mark and clear."""

from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.navigation import clearing
from gwcnet_ros.navigation.bands import find_bands
from gwcnet_ros.navigation.floor import Floor, FloorTracker
from gwcnet_ros.navigation.grid import Grid
from gwcnet_ros.navigation.marks import Marks, find_marks
from gwcnet_ros.navigation.memory import Confirmation, UnderViewMemory
from gwcnet_ros.navigation.terrain import SECTORS, Terrain
from gwcnet_ros.navigation.too_near import NearMemory
from gwcnet_ros.rig.calibration import square
from gwcnet_ros.rig.geometry import RectifiedRig

# The default range ends where this disparity error, in pixels, becomes this depth error, in metres.
DISPARITY_NOISE, MAX_DEPTH_ERROR = 0.25, 0.1
MEMORY_SECONDS = 1.0  # after a longer gap, a frame counts as the first
# Nav2 drops points under 5 cm by TF's reckoning. Low marks are repeated high enough for a TF that is 3 degrees off.
FLAG_HEIGHT, FLAG_SLOPE = 0.07, 0.055
LITTLE_CLEARED = 0.1  # of the bearings
TOO_NEAR = Fault(
    FaultKind.TOO_NEAR,
    "Something is nearer than `disparity_range` reaches, and is marked. If it is a part of the robot, set `mask`.",
)


class Navigation(NamedTuple):
    """Points are Nx3, in the frame of the cloud."""

    obstacles: np.ndarray
    clearing: np.ndarray
    floor: Floor | None
    is_informed: bool  # by the floor or by something too near, however little else is valid
    faults: tuple[Fault, ...]


def default_range(rig: RectifiedRig) -> float:
    return sqrt(rig.depth_times_disparity * MAX_DEPTH_ERROR / DISPARITY_NOISE)


class Navigator:
    def __init__(self) -> None:
        self._floor, self._under_view = FloorTracker(), UnderViewMemory()
        self._confirm, self._near = Confirmation(), NearMemory()
        self._time, self._grey = -np.inf, np.empty((0, 0), np.uint8)

    def __call__(
        self, grid: Grid, time: float, reach: float, depths: tuple[float, float], is_blind: bool
    ) -> Navigation:
        """Only what lies between `depths` is marked."""
        if time < self._time:  # a frame that is read late must not change what later ones rely on
            return Navigator()(grid, time, reach, depths, is_blind)
        seconds = min(time - self._time, MEMORY_SECONDS)
        if seconds == MEMORY_SECONDS:
            self._confirm = Confirmation()
        is_moving = self._is_moving(grid)
        self._time, self._grey = time, grid.grey

        terrain = Terrain(grid, self._floor.update(grid, seconds, is_moving), reach)
        bands = find_bands(terrain)
        found = find_marks(terrain, bands)
        found = found.only(found.ranges >= depths[0] * terrain.stride.take(found.cells))
        marks = self._confirm(terrain, found, seconds)
        near = self._near(terrain, marks, depths[0], is_blind, seconds)

        is_under = self._under_view(terrain, marks, seconds * is_moving) if terrain.floor else False
        stops = {
            "obstacles": clearing.stopped_by_marks(terrain, found),
            "unknown": clearing.stopped_by_unknown(terrain, bands),
            "under": np.where(is_under, 0, np.full(SECTORS, 2 * reach, np.float32)),
        }
        free = clearing.free_ranges(np.minimum.reduce(list(stops.values())))
        ends = clearing.clearing_points(terrain, free * (not len(near)))
        marks = marks.only(marks.ranges <= depths[1] * terrain.stride.take(marks.cells))
        obstacles = np.concatenate([_mark_points(terrain, marks), near])

        rotation = square(grid.rig.rotation)
        floor = terrain.floor and terrain.floor._replace(down=terrain.floor.down @ rotation)
        faults = (TOO_NEAR,) if len(near) else _why_little_is_cleared(terrain, stops, free)
        obstacles, ends = (np.matmul(each, rotation, dtype=np.float32) for each in (obstacles, ends))
        return Navigation(obstacles, ends, floor, self._floor.is_seen or bool(len(near)), faults)

    def _is_moving(self, grid: Grid) -> bool:
        """Whether most of what has contrast has changed. Someone walking by changes less."""
        if self._grey.shape != grid.grey.shape:
            return False
        changed = (cv2.absdiff(grid.grey, self._grey)[:, ::2] > 3) & ~grid.is_plain
        return bool(np.count_nonzero(changed) > 0.15 * np.count_nonzero(~grid.is_plain))


def _mark_points(terrain: Terrain, marks: Marks) -> np.ndarray:
    """And a flag over each that is low. Of two that are on top of each other, one is enough."""
    width = terrain.grid.shape[1]
    ranges = np.full(terrain.sector.size + width, np.inf, np.float32)
    ranges[marks.cells + width] = marks.ranges
    marks = marks.only((marks.cells // width % 2 == 0) | (marks.ranges < 0.98 * ranges[marks.cells]))
    points = terrain.points(marks.cells, marks.ranges, marks.heights)
    if not terrain.floor:
        return points
    # No ray could ever clear a flag that is above the view.
    top_of_view = terrain.floor.height - marks.ranges * (terrain.descent[2] / terrain.stride[2])[marks.cells % width]
    flags = np.minimum(FLAG_HEIGHT + FLAG_SLOPE * marks.ranges, top_of_view)
    low = marks.heights < flags
    return np.concatenate([points, terrain.points(marks.cells[low], marks.ranges[low], flags[low])])


def _why_little_is_cleared(terrain: Terrain, stops: dict[str, np.ndarray], free: np.ndarray) -> tuple[Fault, ...]:
    """Obstacles that stop the rays need no telling."""
    in_view = slice(*terrain.sector[len(terrain.sector) // 2, [-1, 0]])
    is_open = stops["obstacles"][in_view] > 1
    count = np.count_nonzero(is_open)
    if count < len(is_open) / 2 or np.count_nonzero(free[in_view] > 0.3) >= LITTLE_CLEARED * count:
        return ()
    reasons = {
        "unknown": "what is nearest in the view cannot be matched. If that is a part of the robot, set `mask`; a blank "
        "floor needs more light or a projector",
        "under": "something low has gone under the view, and rays would erase it",
    }
    for name, reason in reasons.items():
        if (clearing.free_ranges(stops[name])[in_view][is_open] > 0.3).mean() < LITTLE_CLEARED:
            return (Fault(FaultKind.LITTLE_CLEARED, f"Next to nothing is being cleared: {reason}."),)
    return ()
