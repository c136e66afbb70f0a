"""Disparity and its error as pictures."""

import cv2
import numpy as np

# The square root gives far things, whose disparities are small, a fair share of the colours.
_SHADES = (255 * np.sqrt(np.arange(256) / 255)).astype(np.uint8)[:, None]
_PALETTE = cv2.cvtColor(cv2.applyColorMap(_SHADES, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)


def colour_disparity(disparity: np.ndarray, valid: np.ndarray, disparity_range: float) -> np.ndarray:
    """RGB on a fixed scale, from blue at 0 to red at the end of the range; black where invalid."""
    picture = cv2.applyColorMap(cv2.convertScaleAbs(disparity, alpha=255 / disparity_range), _PALETTE)
    return cv2.copyTo(picture, valid.view(np.uint8))


def colour_error(disparity: np.ndarray, truth: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """RGB: white where right, red where too near and blue where too far, in full at 4 px.

    Invalid pixels are half as bright, and unlabelled ones black.
    """
    error = (np.nan_to_num(disparity - truth) / 4).clip(-1, 1)
    picture = np.dstack([1 + error.clip(max=0), 1 - np.abs(error), 1 - error.clip(min=0)])
    return (picture * (np.where(valid, 255, 128) * (truth > 0))[..., None]).astype(np.uint8)
