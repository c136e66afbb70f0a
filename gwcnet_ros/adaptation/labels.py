"""Labels a pair with a finer model, and says which labels to doubt."""

from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.evaluation.sgbm import fill_holes
from gwcnet_ros.stereo.matcher import StereoMatcher

AGREEMENT = 1.0  # pixels
LEAST_CONFIDENCE = 0.8  # high, since the teacher is easier to agree with than the truth is


class Labelled(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    disparity: np.ndarray  # NaN where there is not even a guess
    doubt: np.ndarray  # bool


def label(teacher: StereoMatcher, left: np.ndarray, right: np.ndarray) -> list[Labelled]:
    """The pair, and its mirror image, which is a pair too."""
    pairs = (left, right), mirrored(left, right)
    results = [teacher(*pair) for pair in pairs]
    labelled = []
    for pair, own, other in zip(pairs, results, results[::-1], strict=True):
        agreed = np.abs(seen_from_left(other.disparity[:, ::-1], own.disparity) - own.disparity) <= AGREEMENT
        sure = agreed & (own.confidence >= LEAST_CONFIDENCE)
        labelled.append(Labelled(*pair, _with_guesses(own.disparity, agreed), ~sure))
    return labelled


def mirrored(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.flip(right, 1), cv2.flip(left, 1)


def seen_from_left(right: np.ndarray, disparity: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
    """A map of the right view, at each left pixel's match; NaN where that is out of view."""
    rows, columns = np.indices(disparity.shape, np.float32)
    return cv2.remap(right.astype(np.float32), columns - disparity, rows, interpolation, borderValue=np.nan)


def _with_guesses(disparity: np.ndarray, agreed: np.ndarray) -> np.ndarray:
    """Where the views disagree, the surface beside it goes on, if it is the same on both sides."""
    behind, before = fill_holes(disparity, agreed), -fill_holes(-disparity, agreed)
    return np.where(before - behind <= 2 + 0.1 * behind, (behind + before) / 2, np.float32("nan"))
