"""The demo's and the benchmark's pair: Middlebury's Motorcycle (Scharstein et al., 2014), from scikit-image."""

from typing import NamedTuple

import numpy as np

from gwcnet_ros.rig.lens import Camera

FOCAL, CX, CY, RIGHT_CX_OFFSET, BASELINE = 994.978, 311.193, 254.877, 31.086, 0.193001


class CalibratedPair(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    cameras: tuple[Camera, Camera]
    truth: np.ndarray  # x_left - x_right; not finite where unlabelled


def sample_pair() -> CalibratedPair:
    from skimage.data import stereo_motorcycle

    left, right, truth = stereo_motorcycle()
    height, width = truth.shape
    cameras = (
        Camera(width, height, FOCAL, FOCAL, CX, CY),
        Camera(width, height, FOCAL, FOCAL, CX + RIGHT_CX_OFFSET, CY, -FOCAL * BASELINE),
    )
    return CalibratedPair(left, right, cameras, truth)
