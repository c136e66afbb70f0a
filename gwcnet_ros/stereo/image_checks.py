"""Overrules the network where the images show what it has not learnt to see.

The checks work on cells of 4x4 pixels.
"""

import cv2
import numpy as np

from gwcnet_ros.pixels import enlarge, middles, morph, shrink
from gwcnet_ros.stereo.rails import Rail, agree_with_ends, find_rails

CELL = 4
DOUBT, BAND_DOUBT, RAIL_CONFIDENCE = 0.6, 0.85, 0.9
RAIL_REACH = 35  # cells
# Blocks of 2x2 cells that differ by less than this many grey levels, over this many blocks, show only sensor noise.
MIN_CONTRAST, CONTRAST_BLOCKS = 2.5, 13
# A stretch of a row repeats if one fine pitch holds this share of its contrast; beside such a stretch, less will do.
REPEATING_SHARE, SHARE_BESIDE = 0.7, 0.5
WINDOW, BAND_ROWS, LEAST_REPEATS, LEAST_AMPLITUDE = 128, 32, 4, 8
FLAT, BAND_LENGTH, BAND_HEIGHT = 5, 24, 32  # grey levels and cells
_TAPER = np.hanning(WINDOW).astype(np.float32)
NARROW_CELLS, GHOST_RATIO, GHOST_MARGIN = 25, 1.3, 5
_PAIR, _AROUND = np.arange(2)[:, None], np.arange(-1, 2)[:, None, None, None]
# Steps between neighbouring cells, as a share of those over four cells, in a view with 10 and with 25 px of blur.
SHARP, BLURRED, MAX_BLUR_POWER = 0.135, 0.09, 4


def check_match(confidence: np.ndarray, disparity: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Changes both maps in place. The views are grey uint8."""
    halves = shrink(left, 2), shrink(right, 2)
    cells = shrink(halves[0], 2)
    if (power := _blur_power(cells)) > 1:
        cv2.pow(confidence, power, dst=confidence)
    flat = morph(morph(cells, cv2.MORPH_GRADIENT, 1, 5) < FLAT, cv2.MORPH_OPEN, 1, BAND_LENGTH)
    for rail in find_rails(flat, middles(disparity, CELL), cells, shrink(halves[1], 2), CELL):
        _mend(rail, confidence, disparity)
    disparity = middles(disparity, CELL)
    in_both_views = disparity < CELL * np.arange(cells.shape[1], dtype=np.float32)
    trust = middles(confidence, CELL)
    useless = _ghosts(disparity, in_both_views & (trust >= DOUBT / 2), *halves)
    useless |= _level_bands(flat, disparity, np.maximum(trust, ~in_both_views))
    useless |= enlarge(_blank(shrink(cells.astype(np.float32), 2)), 2, cells.shape)
    if (fences := _fences(left, disparity, trust >= DOUBT)) is not None:
        useless |= fences
    if len(rows := np.flatnonzero(useless.any(axis=1))):
        top, last = rows[0], rows[-1] + 1
        part = confidence[CELL * top : CELL * last if last < len(cells) else None]
        np.copyto(part, 0, where=enlarge(useless[top:last], CELL, part.shape))


def _mend(rail: Rail, confidence: np.ndarray, disparity: np.ndarray) -> None:
    """A rail is straight, so it is known between two tips, and for a short way from one."""
    window = np.s_[CELL * rail.row : CELL * (rail.row + 1), CELL * rail.start : CELL * rail.stop]
    along = np.arange(CELL * (rail.stop - rail.start))
    first, last = rail.tips
    disparity[window] = np.linspace(first or last, last or first, len(along))
    confidence[window] = RAIL_CONFIDENCE * (all(rail.tips) | ((along if first else along[::-1]) < CELL * RAIL_REACH))


def _blank(blocks: np.ndarray) -> np.ndarray:
    return np.asarray(morph(blocks, cv2.MORPH_GRADIENT, CONTRAST_BLOCKS, CONTRAST_BLOCKS) < MIN_CONTRAST)


def _blur_power(cells: np.ndarray) -> int:
    """Motion blur smears every outline, and with it the depth on either side."""
    near, far = (
        np.array(
            [
                cv2.norm(cells[step:], cells[:-step], cv2.NORM_L2SQR),
                cv2.norm(cells[:, step:], cells[:, :-step], cv2.NORM_L2SQR),
            ]
        )
        for step in (1, 4)
    )
    return round(
        float(
            np.interp(((near + cells.size / 2) / (far + cells.size / 2)).min(), (BLURRED, SHARP), (MAX_BLUR_POWER, 1))
        )
    )


def _ghosts(disparity: np.ndarray, trusted: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Narrow things that the background explains as well, as when a bar is matched to the next. Views are half size."""
    behind = morph(disparity, cv2.MORPH_OPEN, 1, NARROW_CELLS)
    ghosts = trusted & (disparity > GHOST_RATIO * behind + GHOST_MARGIN)
    cells = np.flatnonzero(ghosts)
    if not len(cells):
        return ghosts
    islands = cv2.connectedComponents(ghosts.view(np.uint8))[1].ravel()[cells]
    rows, columns = np.divmod(cells, disparity.shape[1])
    # Two pixels of each cell. Each is compared with a few, since neither disparity is exact.
    pixels = (2 * rows + 1) * left.shape[1] + 2 * columns + _PAIR
    seen, counts = left.take(pixels).astype(np.int16), 2 * np.bincount(islands).clip(1)
    shifts = (np.array([disparity.take(cells), behind.take(cells) + 0.7]) / 2).round().astype(np.intp)
    partners = right.take(pixels - shifts[:, None] + _AROUND, mode="clip")
    darkest, brightest = partners.min(axis=0), partners.max(axis=0)

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(islands, values[0] + values[1]) / counts

    seen = seen + means(partners[1, 0] - seen)[islands]  # the cameras' exposures may differ
    own, other = map(means, np.maximum(np.maximum(darkest - seen, seen - brightest), 0))
    ghosts.ravel()[cells] = (other < 1.2 * own + 0.06 * means(brightest[0] - darkest[0]) + 0.2)[islands]
    return morph(ghosts, cv2.MORPH_DILATE, 3, 3)  # with the cells of their outlines


def _level_bands(flat: np.ndarray, disparity: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """A plain rail holds no evidence anywhere along it, so doubt about most of it is doubt about all."""
    bands = flat & ~morph(flat, cv2.MORPH_OPEN, BAND_HEIGHT, 1)
    doubted = bands & (trust < BAND_DOUBT)
    if not doubted.any():
        return doubted
    # Slight doubt is enough, unless an end bears the estimate out.
    doubted &= (trust < DOUBT) | ~agree_with_ends(bands, disparity)
    votes = cv2.blur(2 * doubted.view(np.int8).astype(np.float32) - bands, (4 * BAND_LENGTH + 1, 5))
    return morph(bands & (votes > 0.02), cv2.MORPH_DILATE, 3, 1)  # with the cells of its edges


def _fences(left: np.ndarray, disparity: np.ndarray, trusted: np.ndarray) -> np.ndarray | None:
    """Fine bars also match at the disparity of what is behind them. They are as near as their foot."""
    count = len(left) // BAND_ROWS
    if left.shape[1] < WINDOW or count < 3:
        return None
    bands = left[: count * BAND_ROWS].reshape(count, BAND_ROWS, -1)[:, 2::5].sum(axis=1, dtype=np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(bands, WINDOW, 1)[:, :: WINDOW // 2]
    # Packed as the mean, and then a pair for each pitch. The taper leaks the mean into the first.
    power = np.square(cv2.dft((windows * _TAPER).reshape(-1, WINDOW), flags=cv2.DFT_ROWS)[:, 3:-1])
    power = power[:, ::2] + power[:, 1::2]
    peaks = cv2.blur(power, (3, 1))[:, LEAST_REPEATS - 2 :]
    peak, pitch = 3 * peaks.max(axis=1), peaks.argmax(axis=1).reshape(windows.shape[:2])
    share = (peak * (peak > (1.5 * LEAST_AMPLITUDE * WINDOW) ** 2) / (power.sum(axis=1) + 1)).reshape(pitch.shape)
    # The least share in three bands above each other, if their pitch is the same.
    share = np.minimum(share[1:], share[:-1]) * (np.abs(pitch[1:] - pitch[:-1]) <= 1)
    share = np.minimum(share[1:], share[:-1])
    if share.max() <= REPEATING_SHARE:
        return None
    upright = morph(share > REPEATING_SHARE, cv2.MORPH_DILATE, 5, 5) & (share > SHARE_BESIDE)
    # Each window stands for its whole length.
    stretches = cv2.dilate(
        np.pad(upright.view(np.uint8), ((0, 2), (0, 1))), np.ones((3, 2), np.uint8), anchor=(1, 2)
    ).view(bool)
    fence = enlarge(stretches.repeat(WINDOW // 2 // BAND_ROWS, 1), BAND_ROWS // CELL, disparity.shape)
    foot = cv2.medianBlur((disparity * (fence & trusted)).max(axis=0, keepdims=True), 5)
    foot[:, : round(foot.max() / CELL) + 2] = foot.max()  # the other camera does not see that part of it
    return np.asarray(morph(fence, cv2.MORPH_DILATE, 9, 5) & (disparity < 0.75 * foot - 2))
