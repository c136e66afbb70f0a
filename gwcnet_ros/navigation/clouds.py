"""Small clouds for a costmap: what to mark, and what may be cleared. Points are Nx3, in the optical frame."""

from math import sqrt

import cv2
import numpy as np

from gwcnet_ros.rig.geometry import RectifiedRig

BLOCK = 8  # each block of pixels gives at most one point
# The default range ends where this disparity error, in pixels, becomes this depth error, in metres.
DISPARITY_NOISE, MAX_DEPTH_ERROR = 0.25, 0.1
SPECKLE_PIXELS = 24
# Rays keep this far from obstacles, in metres: over the diagonal of Nav2's usual 5 cm cell.
CLEARANCE = 0.1
# An unknown patch that is this share of the image tall could hide an obstacle.
HIDING_HEIGHT = 1 / 8


def default_range(rig: RectifiedRig) -> float:
    return sqrt(rig.depth_times_disparity * MAX_DEPTH_ERROR / DISPARITY_NOISE)


def obstacle_points(disparity: np.ndarray, rig: RectifiedRig, min_depth: float, max_depth: float) -> np.ndarray:
    """The nearest valid point of each block, so that thinning loses no thin thing. Invalid disparity is negative."""
    # One stray point makes a cell lethal, so islands of a few pixels go.
    steps = (disparity * 8).astype(np.int16)
    cv2.filterSpeckles(steps, -8, SPECKLE_PIXELS, 8)
    usable = steps >= 0
    if min_depth:
        usable &= disparity <= rig.depth_times_disparity / min_depth
    blocks = _blocks(disparity * usable, fill=0)
    pixels = blocks.reshape(*blocks.shape[:2], -1)
    best = pixels.argmax(axis=2)
    nearest = np.take_along_axis(pixels, best[..., None], 2)[..., 0]
    rows, columns = np.nonzero(nearest >= rig.depth_times_disparity / max_depth)
    down, across = np.divmod(best[rows, columns], BLOCK)
    return _points(
        rig, columns * BLOCK + across, rows * BLOCK + down, rig.depth_times_disparity / nearest[rows, columns]
    )


def clearing_points(estimate: np.ndarray, valid: np.ndarray, rig: RectifiedRig, max_depth: float) -> np.ndarray:
    """Ends of rays through free space. `estimate` is the disparity of every pixel, valid or not.

    A 2D costmap clears every cell under a ray, whatever its height. So a ray stops short of anything upright in or
    beside its column of the image, and a column with a large unknown patch gets no ray at all.
    """
    blocks, known = _blocks(estimate), _blocks(valid, fill=False).all(axis=(2, 3))
    depth = rig.depth_times_disparity / np.maximum(blocks.max(axis=(2, 3)), np.float32(1e-3))
    rows, columns = (np.arange(count) * BLOCK + (BLOCK - 1) / 2 for count in known.shape)

    upright_depth = np.where(_is_level(blocks, rows, rig), np.inf, depth).min(axis=0)
    sideways = np.abs(columns[:, None] - columns) - BLOCK  # pixels from each ray to each column's edge
    in_the_way = sideways * np.minimum(upright_depth, max_depth) / rig.left.fx < CLEARANCE
    reach = np.where(in_the_way, upright_depth, np.inf).min(axis=1)

    ends = np.minimum(np.minimum(depth, reach) - CLEARANCE, max_depth)
    down, across = np.nonzero(known & ~_could_hide(valid, rig) & (ends > CLEARANCE))
    return _points(rig, columns[across], rows[down], ends[down, across])


def _is_level(blocks: np.ndarray, rows: np.ndarray, rig: RectifiedRig) -> np.ndarray:
    """Blocks of floor or ceiling: smooth, with a normal that is nearer to the camera's y axis than to its z axis."""
    upper, lower = blocks[:, :, : BLOCK // 2].mean(axis=(2, 3)), blocks[:, :, BLOCK // 2 :].mean(axis=(2, 3))
    mean, slope = (upper + lower) / 2, (lower - upper) / (BLOCK // 2)
    smooth = blocks.max(axis=(2, 3)) - mean < np.minimum(np.abs(slope), 0.6) * BLOCK / 2 + 0.75
    return smooth & (np.abs(slope) * rig.left.fy > np.abs(mean - slope * (rows[:, None] - rig.left.cy)))


def _could_hide(valid: np.ndarray, rig: RectifiedRig) -> np.ndarray:
    """Per column of blocks. A patch that hangs from the top and ends above the horizon is sky or ceiling."""
    unknown = _blocks(valid, fill=False).mean(axis=(2, 3)) < 0.5
    overhead = np.logical_and.accumulate(unknown, axis=0)
    unknown &= ~overhead | (overhead.sum(axis=0) * BLOCK > rig.left.cy)
    run = max(2, round(HIDING_HEIGHT * len(unknown)))
    runs = np.lib.stride_tricks.sliding_window_view(unknown, run, axis=0)
    return np.asarray(runs.all(axis=2).any(axis=0))


def _blocks(pixels: np.ndarray, fill: float | None = None) -> np.ndarray:
    """(rows, columns, BLOCK, BLOCK). Blocks past the edge are completed with `fill`, or else with the edge's values."""
    margins = [(0, -side % BLOCK) for side in pixels.shape]
    padded = np.pad(pixels, margins, "edge") if fill is None else np.pad(pixels, margins, constant_values=fill)
    return np.ascontiguousarray(padded.reshape(len(padded) // BLOCK, BLOCK, -1, BLOCK).swapaxes(1, 2))


def _points(rig: RectifiedRig, columns: np.ndarray, rows: np.ndarray, depth: np.ndarray) -> np.ndarray:
    camera = rig.left
    return np.stack(
        [(columns - camera.cx) * depth / camera.fx, (rows - camera.cy) * depth / camera.fy, depth], 1
    ).astype(np.float32)
