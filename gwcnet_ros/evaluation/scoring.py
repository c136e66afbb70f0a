"""Scores a matcher on a dataset, with SGBM beside it."""

from collections.abc import Iterator
from dataclasses import dataclass

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import Dataset
from gwcnet_ros.evaluation.metrics import MAX_TRUTH, Score, average, labelled, score_pair
from gwcnet_ros.evaluation.sgbm import best_sgbm
from gwcnet_ros.stereo.images import checked_pair, with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher


@dataclass(frozen=True)
class Comparison:
    ours: Score
    sgbm: Score


def compare_pairs(matcher: StereoMatcher, dataset: Dataset) -> Iterator[Comparison]:
    for pair in dataset.pairs:
        left, right, truth = pair.read()
        if not labelled(truth).any():
            raise InputError(
                f"{pair.truth} has no disparity between 0 and {MAX_TRUTH}; use a smaller resolution of the dataset."
            )
        result, (left, right) = matcher(left, right), checked_pair(left, right)
        baseline = best_sgbm(left, with_channels(right, 1 if left.ndim == 2 else 3))
        yield Comparison(score_pair(result.disparity, result.valid, truth), score_pair(*baseline, truth))


def overall(comparisons: list[Comparison]) -> Comparison:
    return Comparison(average([each.ours for each in comparisons]), average([each.sgbm for each in comparisons]))
