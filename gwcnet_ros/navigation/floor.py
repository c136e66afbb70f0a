"""Finds the floor in each frame, and remembers how far below the camera it is."""

from math import asin, atan2, degrees, hypot
from typing import NamedTuple

import numpy as np

from gwcnet_ros.navigation.grid import Grid

# Limits of the camera's mounting, in degrees and metres. A positive pitch looks down.
PITCHES, MAX_ROLL, HEIGHTS = (-20, 45), 35, (0.04, 3.0)
SAMPLES, MIN_SAMPLES = 300, 20
SHARES = np.arange(SAMPLES) / SAMPLES
TRIALS = np.random.default_rng(0).random((3, 30)) ** np.array([[1], [2], [2]])
RIDGE = 1e-9 * np.eye(3)
# A surface this far above another level is furniture, or else the robot stands on a ledge.
TABLE_HEIGHT = 0.3
STEADYING = 0.2  # the share of a new height in the remembered one
# Seconds of driving for which a height counts: at first, and at most.
FIRST_TRUST, FULL_TRUST = 0.25, 5.0


class Floor(NamedTuple):
    down: np.ndarray  # its unit normal, in the camera's frame
    height: float  # of the camera, in metres

    @property
    def pitch(self) -> float:
        return degrees(asin(self.down[2]))

    @property
    def roll(self) -> float:
        """Positive if the camera's right side is lower."""
        return degrees(atan2(self.down[0], self.down[1]))

    def is_as_high_as(self, height: float) -> bool:
        return abs(self.height - height) < 0.04 + 0.04 * height


def describe_floor(floor: Floor | None) -> dict[str, str]:
    if floor is None:
        return {"floor": "none in view"}
    return {
        "camera height (m)": f"{floor.height:.3f}",
        "camera pitch, downwards (degrees)": f"{floor.pitch:.1f}",
        "camera roll, to the right (degrees)": f"{floor.roll:.1f}",
    }


class FloorTracker:
    """The camera rocks, so each frame has its own tilt. Its height stays, which tells the floor from a table."""

    def __init__(self) -> None:
        self.floor: Floor | None = None
        self.is_seen = False  # in the latest frame
        self._trust = 0.0

    def update(self, grid: Grid, seconds: float, is_moving: bool) -> Floor | None:
        rays, disparity = _level_samples(grid)
        scale, known = grid.rig.depth_times_disparity, self.floor
        found = known and _refit(rays, disparity, scale, known)
        found, others = (found, [found]) if found else _levels(rays, disparity, scale)
        same = known and next((each for each in (found, *others) if each and each.is_as_high_as(known.height)), None)
        self.is_seen = bool(same or found)
        if known and same:
            self._trust = min(self._trust + seconds * is_moving, FULL_TRUST)
            self.floor = known._replace(down=same.down, height=known.height + STEADYING * (same.height - known.height))
            return same
        if found and _share_below(grid, found) > 0.1:
            found, self.is_seen = None, False
        if found and (is_moving or self._trust <= FIRST_TRUST):
            self._trust -= seconds
        if found and (known is None or self._trust <= 0):
            self.floor, self._trust = found, FIRST_TRUST
        elif known and not found and not others and _share_below(grid, known) > 0.3:  # as when a drone climbs
            return None
        return self.floor


def _level_samples(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Rays and disparities of cells that slant like a floor; from the bottom up, and most from there."""
    camera, rays = grid.rig.left, grid.rays.directions
    upper, here, lower = grid.middle[:-4], grid.middle[2:-2], grid.middle[4:]
    rise = lower - upper
    # The parts of the surface's normal, in proportion.
    down = rise * np.float32(camera.fy / (4 * grid.tall))
    ahead = here - down * rays[1].reshape(grid.shape)[2:-2]
    is_smooth = (upper > 0) & (np.abs(upper + lower - here - here) < np.float32(0.3) * (rise + 1))
    is_level = np.abs(ahead - np.float32(0.45) * down) < np.float32(1.05) * down
    cells = np.flatnonzero(is_smooth & is_level & ~grid.is_plain[2:-2])[::-1] + 2 * grid.shape[1]
    if len(cells) > SAMPLES:
        cells = cells[(SAMPLES * SHARES + (len(cells) - SAMPLES) * SHARES**1.5).astype(int)]
    # A cell's disparity is read half a pixel past its middle.
    return rays[:, cells].T + np.array([0.5 / camera.fx, 0.5 / camera.fy, 0]), grid.middle.take(cells)


def _refit(rays: np.ndarray, disparity: np.ndarray, scale: float, known: Floor) -> Floor | None:
    """The quick way, if most of what is near still lies on the floor of the frame before."""
    floor, on = _refined(rays, disparity, scale, known.down * scale / known.height)
    is_most = np.count_nonzero(on[: len(on) // 2]) > 0.35 * len(on)
    return floor if floor and is_most and floor.is_as_high_as(known.height) else None


def _levels(rays: np.ndarray, disparity: np.ndarray, scale: float) -> tuple[Floor | None, list[Floor]]:
    """The level that the frame alone shows to be the floor, and all the levels in it."""
    levels: list[Floor] = []
    members, rest = [], np.ones(len(rays), bool)
    while len(levels) < 2 and rest.sum() >= max(MIN_SAMPLES, 0.08 * len(rays)):
        floor, on = _fit(rays[rest], disparity[rest], scale)
        if floor is None:
            break
        members.append(np.flatnonzero(rest)[on])
        rest[members[-1]] = False
        levels.append(floor)
        # What a gentle slope or a lens's error leaves near this level is no other.
        rest &= np.abs(floor.height - scale * (rays @ floor.down) / disparity) > 0.05
    if len(levels) < 2:
        return next(iter(levels), None), levels
    order = np.argsort([each.height for each in levels])
    (upper, lower), (on_upper, on_lower) = ([each[index] for index in order] for each in (levels, members))
    nearest = len(rays) // 4  # samples
    beside = rays[on_lower[on_lower < nearest], 0]
    if upper.down @ lower.down < 0.998:  # one is a ramp
        return (upper if on_upper.mean() < on_lower.mean() else lower), levels
    if lower.height - upper.height >= TABLE_HEIGHT:
        return (lower if len(beside) > 0.1 * nearest else None), levels
    is_around = len(beside) > nearest / 2 or min((beside < 0).sum(), (beside > 0).sum()) > 0.05 * nearest
    return (lower if is_around else upper), levels


def _fit(rays: np.ndarray, disparity: np.ndarray, scale: float) -> tuple[Floor | None, np.ndarray]:
    """RANSAC. On a plane, disparity is linear in the ray."""
    picks = (TRIALS.T * len(rays)).astype(int)
    planes = np.linalg.solve(rays[picks] + RIDGE, disparity[picks, None])[..., 0]
    # What the robot stands on counts more than a ramp ahead.
    support = _is_on(planes @ rays.T, disparity) @ (1 - 0.8 * np.arange(len(rays)) / len(rays)) ** 2
    best = next((planes[index] for index in np.argsort(-support) if _as_floor(planes[index], scale)), planes[0])
    return _refined(rays, disparity, scale, best)


def _refined(
    rays: np.ndarray, disparity: np.ndarray, scale: float, plane: np.ndarray
) -> tuple[Floor | None, np.ndarray]:
    for _ in range(2):
        on = _is_on(rays @ plane, disparity)
        chosen = rays.T * on
        moments = chosen @ rays + RIDGE
        plane = np.linalg.solve(moments, chosen @ disparity)
    # A line of samples, as on a rounded edge, fits any tilt.
    count = moments[2, 2]
    (xx, xy), (_, yy) = (moments[:2, :2] / count - np.outer(moments[2, :2], moments[2, :2]) / count**2).tolist()
    is_spread = count >= MIN_SAMPLES and (xx + yy - hypot(xx - yy, 2 * xy)) / 2 > 0.004**2
    return _as_floor(plane, scale) if is_spread else None, on


def _is_on(expected: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(expected - disparity) < 0.15 + 0.005 * disparity)


def _as_floor(plane: np.ndarray, scale: float) -> Floor | None:
    steepness = hypot(*plane.tolist()) + 1e-9
    floor = Floor(plane / steepness, scale / steepness)
    is_mounted = PITCHES[0] < floor.pitch < PITCHES[1] and abs(floor.roll) < MAX_ROLL
    return floor if is_mounted and HEIGHTS[0] < floor.height < HEIGHTS[1] else None


def _share_below(grid: Grid, floor: Floor) -> float:
    """Of what is known, far below."""
    beneath = grid.along(floor.down * grid.rig.depth_times_disparity / (floor.height + TABLE_HEIGHT))[0]
    known = (grid.middle >= 0) & ~grid.is_plain
    return float(np.count_nonzero(known & (grid.middle + 1 < beneath)) / (np.count_nonzero(known) + 1))
