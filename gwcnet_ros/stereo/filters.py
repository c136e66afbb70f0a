"""Decides which disparities a robot may act on."""

import cv2
import numpy as np

from gwcnet_ros.settings import MatcherSettings

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def valid_pixels(
    disparity: np.ndarray, confidence: np.ndarray, disparity_range: int, settings: MatcherSettings
) -> np.ndarray:
    valid = confidence >= settings.min_confidence
    valid &= cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, _NEIGHBOURS) <= settings.max_disparity_step
    # A match left of the right image's first column was never seen.
    band = min(disparity_range, disparity.shape[1])
    valid[:, :band] &= disparity[:, :band] <= np.arange(band, dtype=np.float32) + 0.5
    return valid
