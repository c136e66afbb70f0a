"""The pairs on disk that a run trains and validates on."""

import hashlib
import logging
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import Dataset, PairFiles, check_files
from gwcnet_ros.evaluation.layouts import open_dataset
from gwcnet_ros.training.recipe import Recipe, Source

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    training: list[PairFiles]  # one epoch
    validation: list[Dataset]
    summary: list[dict[str, str | int]]  # travels with the weights, so it names no path

    @property
    def fingerprint(self) -> str:
        """The same for a dataset that has only moved."""
        groups = [self.training, *(dataset.pairs for dataset in self.validation)]
        return hashlib.sha256(repr([[pair.name for pair in pairs] for pairs in groups]).encode()).hexdigest()


def gather_corpus(recipe: Recipe) -> Corpus:
    """Checks that every file exists."""
    validation = [_validation_part(_open(source)) for source in recipe.validation]
    held_out = {pair.left for dataset in validation for pair in dataset.pairs}
    training: list[PairFiles] = []
    summary: list[dict[str, str | int]] = []
    for source in recipe.data:
        dataset = _open(source)
        kept = _holdout(dataset, recipe)
        held_out |= {pair.left for pair in kept}
        pairs = [pair for pair in dataset.pairs if pair.left not in held_out]
        if not pairs:
            raise InputError(f"Every pair of {source.path} is a validation pair; change `holdout` or `validation`.")
        training += pairs * source.repeat
        summary.append({"dataset": dataset.benchmark.name, "pairs": len(pairs), "repeat": source.repeat})
        if kept and not recipe.validation:
            validation.append(replace(dataset, pairs=kept))
    for kind, found, expected in (
        ("training", len(training), recipe.expected_pairs),
        ("validation", sum(len(dataset.pairs) for dataset in validation), recipe.expected_validation_pairs),
    ):
        if expected and found != expected:
            log.warning("Found %d %s pairs where the recipe expects %d; results will differ.", found, kind, expected)
    return Corpus(training, [_thinned(dataset, recipe.max_validation_pairs) for dataset in validation], summary)


def _open(source: Source) -> Dataset:
    dataset = open_dataset(Path(source.path), Path(source.list_root) if source.list_root else None).only("all")
    if not any(pair.truth and pair.truth.is_file() for pair in dataset.pairs):
        raise InputError(
            f"{source.path} has no pairs with a disparity file. Give the labelled part of the dataset; or, to learn "
            "without labels, run `gwcnet adapt LEFT RIGHT --out DIR`."
        )
    check_files(dataset.pairs)
    return dataset


def _validation_part(dataset: Dataset) -> Dataset:
    return dataset.only("val") if dataset.is_split else dataset


def _thinned(dataset: Dataset, limit: int) -> Dataset:
    return replace(dataset, pairs=dataset.pairs[:: ceil(len(dataset.pairs) / limit)]) if limit else dataset


def _holdout(dataset: Dataset, recipe: Recipe) -> list[PairFiles]:
    if recipe.holdout == "paper" or (recipe.holdout == "auto" and dataset.is_split):
        return dataset.only("val").pairs
    if recipe.holdout == "none" or recipe.validation:
        return []
    # Neighbouring frames of a recording look alike, so pairs picked at random would flatter the model.
    return dataset.pairs[len(dataset.pairs) - len(dataset.pairs) // 10 :]
