"""One training example, wherever it came from."""

from typing import NamedTuple

import numpy as np

UNLABELLED = -1.0


class Sample(NamedTuple):
    left: np.ndarray  # uint8
    right: np.ndarray
    disparity: np.ndarray  # float32, of the left view; UNLABELLED where unknown
    seen: np.ndarray  # bool: the right view shows this pixel too
