"""Tells without labels whether a model got better. Only the images judge, and never the teacher."""

from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.adaptation.labels import mirrored, seen_from_left
from gwcnet_ros.stereo.colours import colour_disparity
from gwcnet_ros.stereo.images import with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher

DISAGREEMENT = 2.0  # pixels
WINDOW, NOISE = 7, 3.0  # pixels; grey levels
LEAST_CHANGE = 0.02


class Signs(NamedTuple):
    """In percent."""

    disagreement: float  # pixels whose disparity the right view's contradicts
    unlikeness: float  # between each pixel's surroundings and those of its match
    valid: float


def read_signs(matcher: StereoMatcher, left: np.ndarray, right: np.ndarray) -> tuple[Signs, np.ndarray]:
    """And a picture of the disparity."""
    result = matcher(left, right)
    back = seen_from_left(matcher(*mirrored(left, right)).disparity[:, ::-1], result.disparity)
    matched = seen_from_left(right, result.disparity, cv2.INTER_LINEAR)
    unlikeness = np.nanmean(np.abs(_contrast(left.astype(np.float32)) - _contrast(matched)).clip(max=1))
    shares = np.mean(np.abs(back - result.disparity) > DISAGREEMENT), unlikeness, result.valid.mean()
    picture = colour_disparity(result.disparity, result.valid, matcher.disparity_range)
    return Signs(*(100 * float(share) for share in shares)), picture


def compare(
    models: tuple[StereoMatcher, StereoMatcher], pairs: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[str, list[np.ndarray]]:
    """A report on the old model and the new; and, for each pair, its left view above their disparities."""
    readings = [[read_signs(matcher, *pair) for pair in pairs] for matcher in models]
    before, after = (Signs(*np.mean([signs for signs, _ in each], axis=0)) for each in readings)
    names = "The two views' disparities disagree", "Matched pixels look unlike", "Valid pixels"
    lines = [
        f"{name:37}{old:6.2f}% before,{new:6.2f}% after" for name, old, new in zip(names, before, after, strict=True)
    ]
    pictures = [
        np.vstack([with_channels(left, 3), old, new])
        for (left, _), (_, old), (_, new) in zip(pairs, *readings, strict=True)
    ]
    return "\n".join([f"On {len(pairs)} pairs that it did not train on:", *lines, _judge(before, after)]), pictures


def _judge(before: Signs, after: Signs) -> str:
    change = np.mean([new / max(old, 1e-6) - 1 for old, new in zip(before[:2], after[:2], strict=True)])
    if change < -LEAST_CHANGE:
        return "It helped."
    return f"It {'did harm' if change > LEAST_CHANGE else 'made no clear difference'}, so keep the model that you had."


def _contrast(image: np.ndarray) -> np.ndarray:
    """Free of exposure. NaN spreads to the window."""
    detail = image - cv2.GaussianBlur(image, (WINDOW, WINDOW), 0)
    return detail / np.sqrt(cv2.GaussianBlur(detail * detail, (WINDOW, WINDOW), 0) + NOISE**2)
