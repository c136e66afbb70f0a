"""One training example, wherever it came from."""

from typing import NamedTuple

import numpy as np

UNMATCHABLE = -1.0  # teaches low confidence, unlike NaN, which teaches nothing


class Sample(NamedTuple):
    left: np.ndarray  # uint8
    right: np.ndarray
    disparity: np.ndarray  # float32, of the left view; UNMATCHABLE where there is none, and NaN where it is unknown
    seen: np.ndarray  # bool: the two views hold evidence of this pixel's disparity
    emphasis: np.ndarray  # uint8: up to 255 on what a robot could hit and overlook, and on its harmless look-alikes
