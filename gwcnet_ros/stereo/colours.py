"""Disparity as a picture."""

import cv2
import numpy as np

# The square root gives far things, whose disparities are small, a fair share of the colours.
_SHADES = (255 * np.sqrt(np.arange(256) / 255)).astype(np.uint8)[:, None]
_PALETTE = cv2.cvtColor(cv2.applyColorMap(_SHADES, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)


def colour_disparity(disparity: np.ndarray, valid: np.ndarray, disparity_range: float) -> np.ndarray:
    """RGB on a fixed scale, from blue at 0 to red at the end of the range; black where invalid."""
    picture = cv2.applyColorMap(cv2.convertScaleAbs(disparity, alpha=255 / disparity_range), _PALETTE)
    return cv2.copyTo(picture, valid.view(np.uint8))
