"""Marks for what is nearer than the search reaches. Points are Nx3."""

import cv2
import numpy as np

from gwcnet_ros.navigation.marks import Marks
from gwcnet_ros.navigation.memory import PATH_HALF_WIDTH
from gwcnet_ros.navigation.terrain import Terrain
from gwcnet_ros.pixels import morph

HOLD_SECONDS, CLOSING_SPEED, TOUCHING = 0.7, 0.6, 0.01
BLOCKING_SHARE = 0.03  # of the view
# In multiples of the nearest depth in range: what is remembered, what may be partly out of range, and where it goes.
WATCHED, AT_THE_LIMIT, PAST_THE_LIMIT = 1.8, 1.35, 0.8
NOTHING = np.empty((0, 3), np.float32)


class NearMemory:
    """Keeps what came too near to measure, for as long as something still blocks a camera's view."""

    def __init__(self) -> None:
        self._points = NOTHING
        self._left = 0.0  # seconds for which they are kept while nothing blocks the view

    def __call__(self, terrain: Terrain, marks: Marks, min_depth: float, is_blind: bool, seconds: float) -> np.ndarray:
        limit = terrain.scale / terrain.grid.top_disparity
        if min_depth >= limit:
            return NOTHING
        unexplained = _unexplained(terrain)
        blocked = is_blind or np.count_nonzero(unexplained) > BLOCKING_SHARE * unexplained.size
        is_holding = blocked and self._left > 0
        found = _measured(terrain, min_depth)
        if not len(found) and blocked and not (is_holding or is_blind):
            found = _behind_shadow(terrain, unexplained, PAST_THE_LIMIT * limit)
        if len(found):
            self._points, self._left = _in_path(terrain, found), HOLD_SECONDS
            return found

        close = terrain.depth.take(marks.cells) < WATCHED * limit
        seen = _in_path(terrain, terrain.points(marks.cells[close], marks.ranges[close])) if close.any() else NOTHING
        if len(seen) > 5 and not is_holding:
            self._points, self._left = seen, 0.0
            # Its front may have left the range while its side has not.
            return _at_depth(seen[seen[:, 2] < AT_THE_LIMIT * limit], PAST_THE_LIMIT * limit) if blocked else NOTHING
        self._left = HOLD_SECONDS if blocked and len(self._points) else self._left - seconds
        if self._left <= 0 or not len(self._points):
            self._points = NOTHING
            return NOTHING
        # It may still be closing in.
        nearest = float((self._points @ terrain.ahead).min())
        wanted = max(min(nearest, limit) - CLOSING_SPEED * seconds, TOUCHING, min_depth)
        closer = self._points - np.outer(self._points @ terrain.ahead - wanted, terrain.ahead)
        self._points = np.concatenate([self._points[::2], closer[::2]])
        return self._points


def _unexplained(terrain: Terrain) -> np.ndarray:
    found = terrain.grid.near.unexplained
    return np.zeros(1, bool) if found is None else terrain.grid.stretched(found).view(bool) & terrain.in_view


def _measured(terrain: Terrain, min_depth: float) -> np.ndarray:
    grid = terrain.grid
    if grid.near.disparity is None:
        return NOTHING
    disparity = grid.stretched(grid.near.disparity)
    # The floor itself may be too near.
    is_thing = (disparity > 0) & grid.shown & (terrain.floor_disparity < grid.top_disparity - 8)
    cells = np.flatnonzero(morph(is_thing & (disparity * min_depth <= terrain.scale), cv2.MORPH_OPEN, 5, 2))[::3]
    points = terrain.points(cells, terrain.stride.take(cells) * terrain.scale / disparity.take(cells))
    # The coarse search ends too, where the views no longer overlap.
    is_past_it = len(cells) and disparity.take(cells).max() > grid.rig.matched.width / 2
    return np.concatenate([points, _at_depth(points[::4], max(TOUCHING, min_depth))]) if is_past_it else points


def _behind_shadow(terrain: Terrain, unexplained: np.ndarray, depth: float) -> np.ndarray:
    """A thing hides as many columns from the other camera as its disparity is greater than the background's."""
    grid = terrain.grid
    if unexplained.shape != grid.shape:
        return NOTHING
    axis, pixels = grid.rig.direction.axis, (0.9 * grid.top_disparity, 16 * grid.tall)
    shadow = morph(
        unexplained, cv2.MORPH_OPEN, round(pixels[1 - axis] / grid.tall), round(pixels[axis] / 2 / grid.tall)
    )
    cells = np.flatnonzero(shadow)[::17]
    points = terrain.points(cells, terrain.stride.take(cells) * np.float32(depth))
    # What only one camera sees may be the thing itself, or lie behind it as the other camera looks.
    return np.concatenate([points, points + grid.rig.baseline * grid.rig.direction.matrix[0]])


def _in_path(terrain: Terrain, points: np.ndarray) -> np.ndarray:
    points = points[np.abs(points @ terrain.left) < PATH_HALF_WIDTH]
    return points[:: len(points) // 100 + 1]


def _at_depth(points: np.ndarray, depth: float) -> np.ndarray:
    return np.asarray(points * (np.float32(depth) / points[:, 2:]))
