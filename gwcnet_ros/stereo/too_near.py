"""A coarse search past the top of the range, wherever the matcher has found nothing that fits."""

import cv2
import numpy as np

from gwcnet_ros.navigation.grid import NearThings
from gwcnet_ros.pixels import middles, morph, shrink

COLUMNS = 80
PATCH_ROWS, PATCH_COLUMNS = 7, 3  # the least that counts, in blocks
MISFIT = 4  # grey levels
CAUTION = 1.1  # so coarse a disparity is rounded towards the camera


def find_too_near(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, valid: np.ndarray, search: range
) -> NearThings:
    """Of grey views, with the matcher's estimate for every pixel."""
    side = min(4 * max(round(left.shape[1] / COLUMNS / 4), 1), len(left) // 8)
    known, estimate = middles(valid, side), middles(disparity, side)
    rows, columns = known.shape
    x, y = (
        np.arange(columns, dtype=np.float32),
        np.arange(rows, dtype=np.float32).repeat(columns).reshape(rows, columns),
    )
    partner = np.maximum(x - estimate / np.float32(side), 0)
    unknown = _opened(~known & (x > 2))
    if not unknown.any():
        return NearThings()

    # Smoothed along the rows, since a match may fall between two blocks.
    first, second = (cv2.GaussianBlur(shrink(view, side).astype(np.float32), (3, 1), 0) for view in (left, right))
    seen = cv2.remap(second, partner, y, cv2.INTER_LINEAR)
    if known.any():  # the cameras' exposures may differ
        gain = np.float32(
            (cv2.mean(first, known.view(np.uint8))[0] + 1) / (cv2.mean(seen, known.view(np.uint8))[0] + 1)
        )
        second, seen = gain * second, gain * seen
    unexplained = _opened(unknown & (cv2.blur(cv2.absdiff(first, seen), (3, 3)) > MISFIT))
    # What is merely hidden behind a thing in range is near it in the other view.
    covered_from = np.minimum.accumulate((partner + np.float32(columns) * ~known)[:, ::-1], axis=1)[:, ::-1]
    unexplained &= covered_from > x
    if unexplained.any() and known.any():
        # The estimate may be one period of a pattern off, where the surface beside it would fit.
        tolerance = MISFIT + 0.1 * morph(first, cv2.MORPH_GRADIENT, 3, 5)
        beside = _nearest_known(estimate, known)
        seen = cv2.remap(second, np.maximum(x - beside / np.float32(side), 0), y, cv2.INTER_LINEAR)
        unexplained = _opened(unexplained & (cv2.blur(cv2.absdiff(first, seen), (3, 3)) > tolerance))
    if np.count_nonzero(unexplained) < PATCH_ROWS * PATCH_COLUMNS:
        return NearThings()

    taken = np.zeros((rows, columns), bool)
    taken[np.nonzero(known)[0], partner[known].round().clip(0, columns - 1).astype(int)] = True
    shifts = _search(first, second, taken, unexplained, search.stop // side)
    return NearThings(shifts * np.float32(CAUTION * side) if shifts.any() else None, unexplained.view(np.uint8))


def _search(left: np.ndarray, right: np.ndarray, taken: np.ndarray, wanted: np.ndarray, top: int) -> np.ndarray:
    """The shift of each patch that fits nothing in range, but fits what no other block has taken beyond it."""
    columns = left.shape[1]
    found = np.zeros(left.shape, np.float32)
    wanted = _opened(wanted & (np.arange(columns) > top))
    if not wanted.any():
        return found
    count, patches, boxes, _ = cv2.connectedComponentsWithStats(wanted.view(np.uint8))
    padded, is_taken = (np.pad(each, ((0, 0), (columns, 0)), constant_values=1e3) for each in (right, taken))
    for index in range(1, count):
        start, first_row, width, height, area = boxes[index]
        if area < PATCH_ROWS * PATCH_COLUMNS:
            continue
        # Strips of a few columns, since a patch may hold background too.
        for strip in range(start, start + width - 2, 3):
            rows, across = np.nonzero(patches[first_row : first_row + height, strip : strip + 3] == index)
            if len(rows) < PATCH_ROWS * PATCH_COLUMNS:
                continue
            y, x = rows + first_row, across + strip
            places = y[:, None], x[:, None] + columns - np.arange(strip + 1)
            gaps = np.abs(left[y, x, None] - padded[places]).clip(max=40)
            # A match in range may lie between two blocks.
            near = padded[places[0], places[1][:, : top + 2]]
            halfway = np.abs(left[y, x, None] - (near[:, 1:] + near[:, :-1]) / 2).clip(max=40)
            within = min(halfway.mean(axis=0).min(), gaps[:, : top + 1].mean(axis=0).min())
            beyond = (gaps[:, top:] + 20 * is_taken[places][:, top:]).mean(axis=0)
            if within > 1.7 * beyond.min() + 1.5 + 0.12 * left[y, x].std():
                found[y, x] = top + np.flatnonzero(beyond < 1.2 * beyond.min() + 0.3)[-1]
    return found


def _nearest_known(estimate: np.ndarray, known: np.ndarray) -> np.ndarray:
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(estimate[known][nearest - 1])


def _opened(mask: np.ndarray) -> np.ndarray:
    return morph(mask, cv2.MORPH_OPEN, PATCH_ROWS, PATCH_COLUMNS)
