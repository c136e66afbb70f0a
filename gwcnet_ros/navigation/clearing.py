"""How far each bearing is seen to be free. A 2D costmap clears every cell under a ray, whatever its height."""

import cv2
import numpy as np

from gwcnet_ros.navigation.bands import Band
from gwcnet_ros.navigation.marks import Marks
from gwcnet_ros.navigation.terrain import BEARINGS, SECTORS, Terrain
from gwcnet_ros.pixels import morph, row_above

STEPS = 256  # of range
# Rays keep this far from obstacles, in metres: over the diagonal of Nav2's usual 5 cm cell.
CLEARANCE = 0.1
HIDDEN_SIZE = 0.05  # metres, of the smallest obstacle that an unknown patch must not hide
HEADROOM, UNKNOWN_HEADROOM = 2.0, 0.8  # metres; nothing higher stops a ray
VOXEL_HEIGHT = 0.125  # of config/nav2
_SIDEWAYS = np.sin((np.abs(BEARINGS[:, None] - BEARINGS) - np.pi / SECTORS / 2).clip(0, np.pi / 2))
# How near a thing in one sector must be, to be in the way of a ray in another. Very near things would hide everything.
_IN_THE_WAY = np.where(_SIDEWAYS < 1.6 * CLEARANCE, 0.8 * CLEARANCE / (_SIDEWAYS + 1e-9), -1).astype(np.float32)


def nearest_by_sector(terrain: Terrain, cells: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    step = np.float32(2 * terrain.reach / STEPS)  # the view's corners are farther than its depth
    occupied = np.zeros((SECTORS, STEPS + 1), bool)
    occupied[:, -1] = True
    occupied[terrain.sector.take(cells), np.minimum(ranges / step, STEPS).astype(np.intp)] = True
    return np.asarray(occupied.argmax(axis=1) * step, np.float32)


def stopped_by_marks(terrain: Terrain, marks: Marks) -> np.ndarray:
    low = marks.only(marks.heights < HEADROOM) if terrain.floor else marks
    return nearest_by_sector(terrain, low.cells, low.ranges)


def stopped_by_unknown(terrain: Terrain, bands: list[Band]) -> np.ndarray:
    parts = [_in_patches(terrain), *(_along(terrain, band) for band in bands)]
    return nearest_by_sector(terrain, *map(np.concatenate, zip(*parts, strict=True)))


def _along(terrain: Terrain, band: Band) -> tuple[np.ndarray, np.ndarray]:
    """A band is no nearer than an end of it. Without one, it may hang anywhere along its rays."""
    nearest_end = max(band.ends)
    depth = terrain.scale / nearest_end if nearest_end else _least_depth(terrain, band.rows + 1)
    cells = band.cells[_is_within_reach(terrain, terrain.descent.take(band.cells) * depth)]
    return cells, np.minimum(terrain.stride.take(cells) * depth, terrain.floor_range.take(cells))


def _least_depth(terrain: Terrain, cells: np.ndarray | int) -> np.ndarray:
    """At which an obstacle could hide behind so many cells."""
    return np.asarray(HIDDEN_SIZE * terrain.grid.rig.left.fy / terrain.grid.tall / cells, np.float32)


def _is_within_reach(terrain: Terrain, below_camera: np.ndarray) -> np.ndarray:
    """Of the robot's body."""
    return np.asarray(-below_camera < (max(UNKNOWN_HEADROOM - terrain.floor.height, 0) if terrain.floor else np.inf))


def _in_patches(terrain: Terrain) -> tuple[np.ndarray, np.ndarray]:
    """Unknown cells, and the least range of what each could hide."""
    grid, (rows, columns) = terrain.grid, terrain.grid.shape
    unknown = morph((grid.middle < 0) & terrain.in_view & ~_occluded(terrain), cv2.MORPH_OPEN, 2, 2) | terrain.sunken
    # What stands on the floor, or hangs, is nearest at the foot of its patch.
    feet = np.flatnonzero(unknown[:-1] & ~unknown[1:])
    feet = np.concatenate([feet, (rows - 1) * columns + np.flatnonzero(unknown[-1])])
    above = row_above(unknown).take(feet)
    tall = feet // columns - above
    is_cut_off = ~terrain.in_view.take(feet + columns, mode="clip") | (feet >= (rows - 1) * columns)
    is_wide = morph(morph(unknown, cv2.MORPH_OPEN, 1, 5), cv2.MORPH_DILATE, 7, 1).take(feet)
    hiding = _least_depth(terrain, np.where(is_wide, tall, np.minimum(tall, 5)))
    descent, stride = terrain.descent.take(feet), terrain.stride.take(feet)

    if terrain.floor:
        ranges = terrain.floor_range.take(feet)
        is_large = (ranges >= hiding * stride) | (is_wide & (tall > 8)) | terrain.sunken.take(feet)
        ranges = np.where(is_large, ranges * ~(is_cut_off & (descent > 0)), np.inf)
    else:
        is_sky = (above < 0) & (descent < 0)
        ranges = np.where((tall > rows / 8) & ~is_sky, 0, np.inf)

    # A large patch with a texture of its own may hang anywhere along its rays. Small ones come of every depth edge.
    is_textured = morph(unknown & ~grid.is_plain & ~terrain.sunken, cv2.MORPH_OPEN, 9, 5)
    hangs = morph(is_textured, cv2.MORPH_DILATE, 5, 1).take(feet) & (above >= 0) & ~is_cut_off & (tall < rows / 3)
    hangs &= _is_within_reach(terrain, descent * hiding)
    return feet, np.where(hangs, np.minimum(ranges, hiding * stride), ranges)


def _occluded(terrain: Terrain) -> np.ndarray:
    """Cells that something nearer hides from the other camera. Rays keep clear of that anyway."""
    grid = terrain.grid
    disparity, step = grid.rig.direction.turn(grid.middle), grid.tall * (2 - grid.rig.direction.axis)
    x = np.arange(disparity.shape[1], dtype=np.float32) * np.float32(step)
    partners = x - disparity + np.float32(1e6) * (disparity < 0)
    # The other camera sees the known cells on either side next to each other.
    before = np.maximum.accumulate(partners * (disparity >= 0), axis=1)
    after = np.minimum.accumulate(partners[:, ::-1], axis=1)[:, ::-1]
    return grid.rig.direction.turn_back((after - before <= 3 * step).view(np.uint8)).view(bool)


def free_ranges(stops: np.ndarray) -> np.ndarray:
    """A ray ends short of what is in its sector or close beside it."""
    return np.asarray((stops + np.float32(1e6) * (stops >= _IN_THE_WAY)).min(axis=1) - np.float32(CLEARANCE))


def clearing_points(terrain: Terrain, free: np.ndarray) -> np.ndarray:
    """The ends of a fan of rays, one for every other row of cells."""
    usable = morph(terrain.in_view, cv2.MORPH_ERODE, 1, 3)[1::2]
    usable[:, [0, -1]] = False  # their cells of a costmap reach past the view
    stride, descent = terrain.stride[1::2], terrain.descent[1::2]
    ranges = np.minimum(free.take(terrain.sector[1::2]), stride * np.float32(terrain.reach))
    if terrain.floor:
        ranges = np.minimum(ranges, terrain.floor_range[1::2])
        # The lowest rays would cross voxels that reach under the view, and erase what has gone there.
        usable &= descent < (descent * usable).max(axis=0) * max(1 - VOXEL_HEIGHT / terrain.floor.height, 0.25)
    ranges = np.where(terrain.raised[1::2], np.minimum(ranges, terrain.range[1::2] - np.float32(CLEARANCE)), ranges)
    chosen, width = np.flatnonzero(usable & (ranges > CLEARANCE)), usable.shape[1]
    return terrain.points(chosen + (chosen // width + 1) * width, ranges.take(chosen))
