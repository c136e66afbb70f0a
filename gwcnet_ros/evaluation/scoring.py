"""Scores methods on a dataset's pairs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import SCENE_FLOW, Benchmark, Dataset, PairFiles, check_files
from gwcnet_ros.evaluation.methods import Method
from gwcnet_ros.evaluation.metrics import Score, is_scorable, score_pair

SPLIT_NAMES = {"all": "labelled", "train": "training", "val": "validation", "test": "test"}


@dataclass(frozen=True)
class Outcome:
    """One method on one pair."""

    pair: PairFiles
    method: Method
    left: np.ndarray
    disparity: np.ndarray
    valid: np.ndarray
    truth: np.ndarray
    score: Score | None  # None for a pair that the paper's rule skips


def select_pairs(dataset: Dataset, split: str, methods: list[Method]) -> tuple[Dataset, str]:
    """The pairs to score, and their split. `auto` takes the validation pairs if the others are for training on."""
    if split == "auto":
        trained_on = dataset.benchmark == SCENE_FLOW or any(method.authors_format for method in methods)
        split = "val" if trained_on and dataset.only("val").pairs else "all"
    chosen = dataset.only(split)
    if not chosen.pairs:
        present = ", ".join(sorted({pair.split for pair in dataset.pairs}))
        raise InputError(f"This {dataset.benchmark.name} set has no {SPLIT_NAMES[split]} pairs, only: {present}.")
    check_files(chosen.pairs)
    return chosen, split


def outcomes(methods: list[Method], pairs: Iterable[PairFiles], benchmark: Benchmark) -> Iterator[Outcome]:
    for pair in pairs:
        left, right, truth = pair.read()
        if benchmark.cropped:
            height, width = benchmark.cropped
            left, right, truth = (image[-height:, -width:] for image in (left, right, truth))
        for method in methods:
            disparity, valid = method.estimate(left, right, benchmark.padded)
            score = score_pair(disparity, valid, truth) if is_scorable(truth) else None
            yield Outcome(pair, method, left, disparity, valid, truth, score)
