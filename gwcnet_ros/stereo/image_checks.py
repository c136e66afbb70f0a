"""Lowers confidence where the images themselves show that no match can be trusted.

Networks learn most of this, but now and then are sure of a chance match. These checks hold whatever the weights.
"""

import cv2
import numpy as np

BLOCK = 8
# Blocks that differ by less than this many grey levels, over this many blocks, show only sensor noise.
MIN_CONTRAST, CONTRAST_BLOCKS = 3, 13
# A band of rows repeats if it is this alike to itself, once moved sideways. Short stretches are alike by chance.
MIN_LIKENESS, MIN_OVERLAP = 0.9, 96
# A patch this wide that is black in both views is a rectification border, and no gap between projected dots.
BLACK_SIDE = 25
# A saturated patch of this many blocks a side, with none like it in the right view, is glare.
SATURATED, LIGHT_BLOCKS = 250, 3
# Below this mean grey level, noise hides faint edges and more of the confident pixels are wrong.
DIM_LEVEL, MAX_DIM_POWER = 45, 4


def lower_confidence(confidence: np.ndarray, left: np.ndarray, right: np.ndarray, disparity_range: int) -> None:
    """Works in place. The views are grey uint8, of the confidence's size."""
    bands, blocks = _means(left)

    power = min(DIM_LEVEL / max(float(blocks.mean()), 1), MAX_DIM_POWER)
    if power > 1:
        np.power(confidence, np.float32(power), out=confidence)

    contrast = cv2.morphologyEx(blocks, cv2.MORPH_GRADIENT, _square(CONTRAST_BLOCKS))
    useless, edges = contrast < MIN_CONTRAST, bands[:, 2:] - bands[:, :-2]
    for row, period in _periods(edges, disparity_range):
        useless[row] |= ~_stands_out(edges[row], period, blocks.shape[1])
    if useless.any():
        confidence *= _per_pixel(~useless, left.shape)

    if blocks.min() == 0:
        confidence *= cv2.morphologyEx(cv2.max(left, right), cv2.MORPH_CLOSE, _square(BLACK_SIDE)) > 0

    lights = cv2.erode(blocks, _square(LIGHT_BLOCKS)) >= SATURATED
    if lights.any() and (glare := lights & ~_bright_in_reach(right, float(blocks.mean()), disparity_range)).any():
        nearby = _per_pixel(cv2.dilate(glare.view(np.uint8), _square(3 * LIGHT_BLOCKS)).view(bool), left.shape)
        confidence *= ~nearby | (cv2.dilate(left, _square(BLOCK + 1)) < SATURATED)


def _means(view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each band of rows, column by column; and of each block."""
    rows, columns = (side // BLOCK for side in view.shape)
    bands = view[: rows * BLOCK].reshape(rows, BLOCK, -1).sum(axis=1, dtype=np.uint16).astype(np.float32) / BLOCK
    return bands, cv2.resize(bands[:, : columns * BLOCK], (columns, rows), interpolation=cv2.INTER_AREA)


def _per_pixel(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.pad(blocks, ((0, 1), (0, 1)), "edge").repeat(BLOCK, 1).repeat(BLOCK, 0)[: shape[0], : shape[1]]


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _bright_in_reach(right: np.ndarray, left_level: float, disparity_range: int) -> np.ndarray:
    """The left view's blocks for which the right one, at its own exposure, has a patch as bright as a light."""
    _, blocks = _means(right)
    reach = disparity_range // BLOCK + 1
    patches = cv2.blur(blocks, (LIGHT_BLOCKS, LIGHT_BLOCKS))
    brightest = cv2.dilate(patches, np.ones((1, reach + 1), np.uint8), anchor=(reach, 0))
    return brightest >= 0.85 * SATURATED * min(float(blocks.mean()) / left_level, 1)


def _periods(edges: np.ndarray, disparity_range: int) -> list[tuple[int, int]]:
    """Each band in which one pattern repeats from end to end, so that several disparities fit, and its period."""
    width = edges.shape[1]
    reach = min(disparity_range, max((width - MIN_OVERLAP) // 2, 1))
    padded = cv2.copyMakeBorder(edges, 0, 0, 0, cv2.getOptimalDFTSize(width + reach) - width, cv2.BORDER_CONSTANT)
    spectrum = cv2.dft(padded, flags=cv2.DFT_ROWS)
    power = cv2.mulSpectrums(spectrum, spectrum, cv2.DFT_ROWS, conjB=True)
    products = cv2.idft(power, flags=cv2.DFT_ROWS | cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[:, :reach]
    likeness = products / (products[:, :1] * (1 - np.arange(reach, dtype=np.float32) / width) + 1)
    # A smooth ramp is like itself at every shift; a pattern is unlike itself in between.
    likeness *= np.minimum.accumulate(likeness, axis=1) < 0
    repeating = np.flatnonzero(likeness.max(axis=1) > MIN_LIKENESS).tolist()
    return [(row, int(likeness[row].argmax())) for row in repeating if _spans(edges[row])]


def _spans(edges: np.ndarray) -> bool:
    """A bold pattern outweighs the rest of its band. But if its ends are in view, they settle its disparity."""
    energies = [float(np.square(part).mean()) for part in np.array_split(edges, 5)]
    return min(energies) > 0.4 * max(energies)


def _stands_out(edges: np.ndarray, period: int, blocks: int) -> np.ndarray:
    """The blocks of one band at which something, such as a pole, breaks the pattern."""
    surprise = np.minimum(np.abs(edges - np.roll(edges, period)), np.abs(edges - np.roll(edges, -period)))
    odd = np.flatnonzero(surprise > 0.6 * np.percentile(np.abs(edges), 95)) + 1
    return np.isin(np.arange(blocks), [(odd - BLOCK // 2) // BLOCK, (odd + BLOCK // 2) // BLOCK])
