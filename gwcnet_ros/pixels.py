"""Quick operations on images and masks."""

import cv2
import numpy as np


def shrink(image: np.ndarray, side: int) -> np.ndarray:
    """The mean of each whole block. OpenCV halves several times as fast as it shrinks by other factors."""
    image = image[: len(image) // side * side, : image.shape[1] // side * side]
    while side > 1:
        step = side if side % 2 else 2
        size = image.shape[1] // step, len(image) // step
        image, side = cv2.resize(image, size, interpolation=cv2.INTER_AREA), side // step
    return image


def middles(pixels: np.ndarray, side: int) -> np.ndarray:
    """One pixel of each whole block."""
    rows, columns = (length // side for length in pixels.shape)
    return np.ascontiguousarray(pixels[side // 2 :: side, side // 2 :: side][:rows, :columns])


def enlarge(blocks: np.ndarray, side: int, shape: tuple[int, ...]) -> np.ndarray:
    """Pixels past the last whole block take its value."""
    wide = blocks.repeat(side, 1)
    wide = np.hstack([wide, wide[:, -1:].repeat(shape[1] - wide.shape[1], 1)])
    return wide.take(np.minimum(np.arange(shape[0]) // side, len(blocks) - 1), 0)


def morph(values: np.ndarray, operation: int, rows: int, columns: int) -> np.ndarray:
    """With a rectangle. Masks stay masks."""
    plain = values.view(np.uint8) if values.dtype == bool else values
    kernel = np.ones((rows, columns), np.uint8)
    if operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):  # OpenCV's own move the image if a side is even
        first, second = (cv2.erode, cv2.dilate)[:: 1 if operation == cv2.MORPH_OPEN else -1]
        result = second(first(plain, kernel), kernel, anchor=((columns - 1) // 2, (rows - 1) // 2))
    else:
        result = cv2.morphologyEx(plain, operation, kernel)
    return np.asarray(result).view(values.dtype)


def row_above(mask: np.ndarray) -> np.ndarray:
    """For each cell, the row just above its run of the mask; -1 at the top."""
    return np.maximum.accumulate(np.arange(1, len(mask) + 1, dtype=np.int16)[:, None] * ~mask) - np.int16(1)


def row_below(mask: np.ndarray) -> np.ndarray:
    return np.int16(len(mask) - 1) - row_above(mask[::-1])[::-1]
