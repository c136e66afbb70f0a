"""What earlier frames showed. There is no odometry, so it is kept by bearing, and only briefly."""

import cv2
import numpy as np

from gwcnet_ros.navigation.marks import Marks
from gwcnet_ros.navigation.terrain import BEARINGS, SECTORS, Terrain, sector_of
from gwcnet_ros.pixels import morph

MAX_TURN_RATE, MAX_SPEED = 1.6, 1.0  # radians and metres a second
RANGE_STEP, RANGE_STEPS = 0.1, 100  # metres
PATH_HALF_WIDTH = 0.35  # metres; what leaves the view farther to the side has been passed
UNDER_VIEW_SECONDS = 6.0  # of driving


class Confirmation:
    """Small marks count only if the frame before had something about there."""

    def __init__(self) -> None:
        self._before: np.ndarray | None = None

    def __call__(self, terrain: Terrain, marks: Marks, seconds: float) -> Marks:
        places = (
            terrain.sector.take(marks.cells),
            np.minimum(marks.ranges / RANGE_STEP, RANGE_STEPS - 1).astype(np.intp),
        )
        before, self._before = self._before, np.zeros((SECTORS, RANGE_STEPS), bool)
        self._before[places] = True
        if before is None or marks.is_sure.all():
            return marks
        turn, advance = MAX_TURN_RATE * seconds * SECTORS / np.pi, MAX_SPEED * seconds / RANGE_STEP
        nearby = morph(before, cv2.MORPH_DILATE, 2 * round(turn) + 3, 2 * max(round(advance), 1) + 1)
        return marks.only(marks.is_sure | nearby[places])


class UnderViewMemory:
    """The bearings in which something reaches under the view, or has gone there."""

    def __init__(self) -> None:
        self._left = np.zeros(SECTORS, np.float32)  # seconds

    def __call__(self, terrain: Terrain, marks: Marks, seconds_driven: float) -> np.ndarray:
        self._left -= seconds_driven
        height, width = terrain.grid.shape
        lowest = height - 1 - terrain.in_view[::-1].argmax(axis=0)
        rows, columns = np.divmod(marks.cells, width)
        over_the_edge = (lowest[columns] - rows) / height
        is_under = self._left > 0
        if not (is_low := over_the_edge < 0.06).any():
            return is_under
        sectors = terrain.sector.take(marks.cells)
        is_under[sectors[over_the_edge < 0.03]] = True
        # What is tall cannot slip under the view.
        is_tall = np.zeros(width, bool)
        is_at_the_edge = marks.ranges < terrain.floor_range[lowest[columns], columns] + 0.2
        is_tall[columns[is_at_the_edge & (over_the_edge > 0.1)]] = True
        in_path = np.abs(np.sin(BEARINGS[sectors])) * marks.ranges < PATH_HALF_WIDTH
        if len(leaving := BEARINGS[sectors[is_low & in_path & ~is_tall[columns]]]) >= 3:
            # It spreads over wider bearings as the robot nears it.
            first, last = leaving.min(), leaving.max()
            span = sector_of(np.array([min(first, 4 * first) - 0.1, max(last, 4 * last) + 0.1]))
            self._left[span[0] : span[1] + 1] = UNDER_VIEW_SECONDS
        return is_under
