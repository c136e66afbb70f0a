"""Disparity errors, as the public benchmarks define them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

MAX_TRUTH = 192
# Each maps absolute error and truth to a value per pixel, which is then averaged.
METRICS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "EPE": lambda error, truth: error,
    "bad-1": lambda error, truth: 100.0 * (error > 1),
    "bad-2": lambda error, truth: 100.0 * (error > 2),
    "bad-3": lambda error, truth: 100.0 * (error > 3),
    "D1": lambda error, truth: 100.0 * ((error > 3) & (error > 0.05 * truth)),
}


@dataclass(frozen=True)
class Score:
    dense: dict[str, float]  # over all labelled pixels
    kept: dict[str, float]  # over those that are valid too; NaN if none is
    kept_percent: float


def labelled(truth: np.ndarray) -> np.ndarray:
    return (truth > 0) & (truth < MAX_TRUTH)


def is_scorable(truth: np.ndarray) -> bool:
    """The paper skips a pair if nine tenths of its truth is out of range."""
    return labelled(truth).sum() >= max(0.1 * (truth > 0).sum(), 1)


def score_pair(disparity: np.ndarray, valid: np.ndarray, truth: np.ndarray) -> Score:
    mask = labelled(truth)
    error, kept = np.abs(disparity[mask] - truth[mask]), valid[mask]
    values = {name: metric(error, truth[mask]) for name, metric in METRICS.items()}
    return Score(
        dense={name: _mean(value) for name, value in values.items()},
        kept={name: _mean(value[kept]) for name, value in values.items()},
        kept_percent=100 * _mean(kept),
    )


def average(scores: list[Score]) -> Score:
    """The mean over images, each counting once."""
    return Score(
        dense={name: _mean(np.array([score.dense[name] for score in scores])) for name in METRICS},
        kept={name: _mean(np.array([score.kept[name] for score in scores])) for name in METRICS},
        kept_percent=_mean(np.array([score.kept_percent for score in scores])),
    )


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else float("nan")
