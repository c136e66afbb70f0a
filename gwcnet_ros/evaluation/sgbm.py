"""OpenCV's semi-global block matcher: the baseline for error and for speed."""

import cv2
import numpy as np

from gwcnet_ros.evaluation.metrics import MAX_TRUTH

BLOCK = 5
STEPS_PER_PIXEL = 16


def create_sgbm(disparity_range: int, mode: int, channels: int = 1) -> cv2.StereoSGBM:
    area = channels * BLOCK**2
    return cv2.StereoSGBM.create(0, disparity_range, BLOCK, 8 * area, 32 * area, 1, 31, 10, 100, 2, mode)


def best_sgbm(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dense disparity and the valid mask, from SGBM set up for its lowest error."""
    # Unpadded, SGBM gives up on as many left columns as its range is long.
    padded = [cv2.copyMakeBorder(image, 0, 0, MAX_TRUTH, 0, cv2.BORDER_REPLICATE) for image in (left, right)]
    matcher = create_sgbm(MAX_TRUTH, cv2.STEREO_SGBM_MODE_SGBM_3WAY, channels=1 if left.ndim == 2 else 3)
    disparity = matcher.compute(padded[0], padded[1])[:, MAX_TRUTH:].astype(np.float32) / STEPS_PER_PIXEL
    valid = disparity >= 0
    return fill_holes(disparity, valid), valid


def fill_holes(disparity: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Gives each hole the smaller of its nearest valid neighbours in the row: holes are mostly background."""

    def from_the_left(values: np.ndarray) -> np.ndarray:
        source = np.maximum.accumulate(np.where(np.isfinite(values), np.arange(values.shape[1]), 0), axis=1)
        return np.take_along_axis(values, source, axis=1)

    known = np.where(valid, disparity, np.float32("inf"))
    filled = np.minimum(from_the_left(known), from_the_left(known[:, ::-1])[:, ::-1])
    return np.where(np.isfinite(filled), filled, np.float32(0))
