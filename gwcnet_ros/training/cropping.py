"""Cuts a training sample from a labelled pair."""

import cv2
import numpy as np
from numpy.random import Generator

from gwcnet_ros.training.recipe import Crop
from gwcnet_ros.training.samples import UNMATCHABLE, Sample
from gwcnet_ros.training.scenes.textures import log_uniform

OCCLUSION_MARGIN = 1.5  # pixels by which a nearer surface must overlap, so that label noise hides nothing


def cut_sample(
    rng: Generator,
    left: np.ndarray,
    right: np.ndarray,
    truth: np.ndarray,
    crop: Crop,
    augment: bool,
    doubt: np.ndarray | None = None,
) -> Sample:
    truth = np.where(truth > 0, truth, np.float32("nan"))
    if doubt is not None:  # it goes through the scaling and cutting as the label's sign
        truth = np.where(doubt, -np.nan_to_num(truth, nan=np.inf), truth)
    if augment and rng.random() < 0.7:
        left, right, truth = _rescale(left, right, truth, log_uniform(rng, 0.7, 1.4), log_uniform(rng, 0.85, 1.18))
    rows, columns = max(crop.height - truth.shape[0], 0), max(crop.width - truth.shape[1], 0)
    if rows or columns:
        left, right = (cv2.copyMakeBorder(view, 0, rows, 0, columns, cv2.BORDER_REPLICATE) for view in (left, right))
        truth = np.pad(truth, ((0, rows), (0, columns)), constant_values=np.nan)
    top, start = rng.integers(truth.shape[0] - crop.height + 1), rng.integers(truth.shape[1] - crop.width + 1)
    left, right, truth = (image[top : top + crop.height, start : start + crop.width] for image in (left, right, truth))
    if augment:
        left, right = _re_expose(rng, left, right)
    doubted, has_no_guess = truth < 0, np.isinf(truth)
    truth = np.where(has_no_guess, np.float32("nan"), np.abs(truth))
    seen = seen_by_right(truth) & ~doubted
    return Sample(
        left, right, np.where(has_no_guess, np.float32(UNMATCHABLE), truth), seen, np.zeros_like(seen, np.uint8)
    )


def seen_by_right(truth: np.ndarray) -> np.ndarray:
    """A pixel is hidden if its match falls outside the right view, or if one further right lands left of it."""
    match = np.arange(truth.shape[1]) - truth
    leftmost_to_come = np.fmin.accumulate(match[:, ::-1], axis=1)[:, ::-1]
    return (match >= 0) & (match <= leftmost_to_come + OCCLUSION_MARGIN)


def _rescale(
    left: np.ndarray, right: np.ndarray, truth: np.ndarray, scale: float, stretch: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, width = truth.shape
    size = round(width * scale * stretch), round(height * scale)
    left, right = (cv2.resize(view, size, interpolation=cv2.INTER_LINEAR) for view in (left, right))
    # Labels are picked, never blended: a blend would float between surfaces.
    return left, right, cv2.resize(truth, size, interpolation=cv2.INTER_NEAREST_EXACT) * np.float32(size[0] / width)


def _re_expose(rng: Generator, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gain, gamma, noise = log_uniform(rng, 0.7, 1.3), log_uniform(rng, 0.75, 1.3), log_uniform(rng, 0.1, 2.5)

    def expose(view: np.ndarray) -> np.ndarray:
        curve = 255 * gain * log_uniform(rng, 0.93, 1.07) * (np.arange(256, dtype=np.float32) / 255) ** gamma
        return (curve[view] + noise * rng.standard_normal(view.shape, np.float32)).round().clip(0, 255).astype(np.uint8)

    return expose(left), expose(right)
