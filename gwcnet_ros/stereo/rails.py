"""Thin plain rails. The network matches their ends, and often reads what is behind them in between."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.pixels import morph

THICKEST, END = 7, 2  # cells; a flat run is short of its rail by END at either end
NEARER, MARGIN = 1.25, 3  # a tip stands out by this factor and these pixels
SLANT = 0.7  # the least ratio of two tips' disparities
SAME_GREY = 12
_BEYOND = END + np.arange(4, 7)


class Rail(NamedTuple):
    row: int
    start: int
    stop: int
    tips: tuple[float, float]  # their disparities; 0 where none was matched


def find_rails(
    flat: np.ndarray, disparity: np.ndarray, left: np.ndarray, right: np.ndarray, cell: int
) -> Iterator[Rail]:
    """Runs of `flat` that end in a near tip, and sag behind it. The maps have a value for each cell."""
    behind = morph(disparity, cv2.MORPH_OPEN, THICKEST, 1)
    tips = morph(disparity * (disparity > NEARER * behind + MARGIN), cv2.MORPH_DILATE, 1, 2 * END + 1)
    rows, starts, stops = _runs(flat)
    for index in np.flatnonzero(tips[rows, starts] + tips[rows, stops - 1]):
        row, start, stop = int(rows[index]), int(starts[index]), int(stops[index])
        ends = [_free_tip(disparity[row], tips[row], *end) for end in ((start, -1), (stop - 1, 1))]
        near = max(ends)
        if near <= NEARER * disparity[row, start:stop].min() + MARGIN or near > cell * start:
            continue
        first, last = (end * (end > SLANT * near) for end in ends)
        shifts = np.linspace(first or near, last or near, stop - start) / cell
        partners = right[row, (np.arange(start, stop) - shifts).round().astype(np.intp)]
        if np.ptp(partners.astype(np.int16) - left[row, start:stop]) <= SAME_GREY:
            yield Rail(row, max(start - END, 0), min(stop + END, flat.shape[1]), (first, last))


def agree_with_ends(flat: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """The runs that have an end in view, and whose middle is about as near as their ends."""
    rows, starts, stops = _runs(flat)
    ends = morph(disparity, cv2.MORPH_DILATE, 1, 2 * END + 3)[rows, [starts, stops - 1]]
    in_view = np.array([starts > 0, stops < flat.shape[1]])
    sags = NEARER * disparity[rows, (starts + stops) // 2] * in_view.sum(axis=0) <= (ends * in_view).sum(axis=0)
    agreeing = np.zeros_like(flat)
    agreeing[flat] = np.repeat(~sags, stops - starts)
    return agreeing


def _runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, the start and the stop of each."""
    padded = np.zeros((len(mask), mask.shape[1] + 2), bool)
    padded[:, 1:-1] = mask
    rows, columns = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), mask.shape[1] + 1)
    return rows[::2], columns[::2], columns[1::2]


def _free_tip(disparity: np.ndarray, tips: np.ndarray, end: int, outwards: int) -> float:
    """What goes on beyond the end is another thing, which stands before the run."""
    beyond = disparity.take(end + outwards * _BEYOND, mode="clip")
    return float(tips[end]) * bool(NEARER * beyond.max() < tips[end])
