"""A synthetic pair of known disparity, by which a graph or an engine proves itself at any size."""

from dataclasses import dataclass

import cv2
import numpy as np

from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.base import Backend

MARGIN = 8  # pixels near an edge in depth or of the image are not judged
BAD_ERROR = 3.0


@dataclass(frozen=True)
class SelfTestScore:
    median_error: float  # infinite if any output is not finite
    bad_share: float

    def passes(self, reference: "SelfTestScore") -> bool:
        """`reference` is FP32's score at export. No maximum is bounded: near ties flip with any rounding."""
        return (
            self.median_error <= 1.5 * reference.median_error + 0.35
            and self.bad_share <= 1.5 * reference.bad_share + 0.05
        )

    def __str__(self) -> str:
        return f"median error {self.median_error:.2f} px, {self.bad_share:.1%} over {BAD_ERROR:g} px"


def noise_texture(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Grey noise at several scales, as float32 around 128."""
    octaves = (rng.standard_normal((height // cell + 2, width // cell + 2), np.float32) for cell in (2, 4, 8, 16))
    return 128 + 22 * np.sum(
        [cv2.resize(octave, (width, height), interpolation=cv2.INTER_CUBIC) for octave in octaves], axis=0
    )


def synthetic_pair(height: int, width: int, disparity_range: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grey left and right views of a far band above a near one, and their disparity: NaN where it is not judged."""
    reach = min(disparity_range, width // 2)
    shifts = np.where(np.arange(height) < height // 2, reach // 5, 3 * reach // 4 - 1)[:, None]
    texture = noise_texture(np.random.default_rng(0), height, width + reach).clip(0, 255).astype(np.uint8)
    columns, rows = np.arange(width), np.arange(height)[:, None]
    judged = (columns >= shifts + MARGIN) & (np.abs(rows - height // 2) >= MARGIN)
    return texture[:, :width], texture[rows, columns + shifts], np.where(judged, shifts, np.nan)


def self_test(backend: Backend, height: int, width: int, reference: SelfTestScore) -> SelfTestScore:
    """Raises BackendError unless the back end passes, at a padded size."""
    left, right, truth = synthetic_pair(height, width, backend.disparity_range)
    for buffer, image in zip(backend.prepare(height, width), (left, right), strict=True):
        buffer[:] = image[..., None]
    disparity, confidence = backend.run()
    score = score_outputs(disparity, confidence, truth)
    disparity[:] = np.nan  # or a later run that wrote nothing would pass on this one's result
    if not score.passes(reference):
        raise BackendError(f"it failed the self-test with {score}, where FP32 had {reference}")
    return score


def score_outputs(disparity: np.ndarray, confidence: np.ndarray, truth: np.ndarray) -> SelfTestScore:
    if not (np.isfinite(disparity).all() and np.isfinite(confidence).all()):
        return SelfTestScore(float("inf"), 1.0)
    error = np.abs(disparity - truth)[np.isfinite(truth)]
    return SelfTestScore(float(np.median(error)), float((error > BAD_ERROR).mean()))
