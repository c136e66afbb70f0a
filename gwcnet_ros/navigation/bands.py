"""Long unknown stretches of one grey fit any depth: rails, kerbs, and paint that looks like them. Only ends tell."""

from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.navigation.terrain import Terrain
from gwcnet_ros.pixels import morph

MIN_LENGTH, MAX_GAP, END_REACH = 8, 6, 4  # cells
MAX_BANDS = 8


class Band(NamedTuple):
    cells: np.ndarray  # flat indices, along its top
    rows: int
    ends: tuple[float, float]  # disparities; 0 where none is seen
    is_obstacle: bool


class _End(NamedTuple):
    disparity: float
    is_raised: bool
    is_free: bool  # nothing as near stands over it, or goes on beyond it


def find_bands(terrain: Terrain) -> list[Band]:
    """The longest."""
    grid = terrain.grid
    mask = morph((grid.middle < 0) & grid.is_flat & terrain.in_view, cv2.MORPH_OPEN, 1, MIN_LENGTH)
    # A blank wall or floor has no outline above and below.
    mask &= ~morph(mask, cv2.MORPH_OPEN, len(mask) // 3, 1)
    if not mask.any():
        return []
    mask = morph(mask, cv2.MORPH_CLOSE, 1, MAX_GAP + 1)
    _, islands, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    longest = np.argsort(-boxes[1:, cv2.CC_STAT_WIDTH])[:MAX_BANDS] + 1
    return [band for index in longest if (band := _band(terrain, islands, index, *boxes[index].tolist()))]


def _band(
    terrain: Terrain, islands: np.ndarray, index: int, start: int, top: int, length: int, rows: int, area: int
) -> Band | None:
    (height, width), stop, thickness = terrain.grid.shape, start + length, round(area / length)
    if length < max(MIN_LENGTH, 1.5 * thickness) or top < 2 or top + rows > height - 2:
        return None
    tops = (islands[top : top + rows, start:stop] == index).argmax(axis=0) + (top + (thickness > 3))
    cells = tops * width + np.arange(start, stop)
    above, below = (terrain.grid.is_plain.take(cells + step * width, mode="clip") for step in (-2, thickness))
    if max(np.count_nonzero(above), np.count_nonzero(below)) > 0.9 * length:
        return None
    far, near = sorted(
        ends := (_end(terrain, tops[2], start, thickness, -1), _end(terrain, tops[-3], stop, thickness, 1))
    )
    is_held_up = near.is_raised and (far.is_raised and far.disparity > 0.6 * near.disparity)
    juts_out = near.is_raised and near.is_free and not far.disparity
    # If it goes on past an end, that is only a thing that stands before it.
    around = islands[top : top + rows, max(start - 2 * MAX_GAP, 0) : stop + 2 * MAX_GAP]
    is_whole = np.count_nonzero(around.any(axis=0)) == length
    return Band(cells, thickness, (ends[0].disparity, ends[1].disparity), is_whole and (is_held_up or juts_out))


def _end(terrain: Terrain, row: int, column: int, thickness: int, outwards: int) -> _End:
    if column <= END_REACH or column >= terrain.grid.shape[1] - 1 or not terrain.in_view[row, column - END_REACH]:
        return _End(0.0, False, False)
    columns = np.s_[column - END_REACH : column + END_REACH]
    window = np.s_[row : row + thickness + 2], columns
    has_evidence = ~terrain.grid.is_flat[window]
    has_evidence[2:] &= terrain.raised[window][2:]  # a leg
    disparity = max(float((terrain.disparity[window] * has_evidence).max()), 0)
    is_raised = disparity and (terrain.raised[window] & has_evidence).any()
    beyond = terrain.disparity[row].take(column + outwards * np.arange(END_REACH + 1, 2 * END_REACH), mode="clip")
    beside = max(terrain.disparity[max(row - 10, 0), columns].max(), beyond.max())
    return _End(disparity, bool(is_raised), bool(beside < 0.9 * disparity))
