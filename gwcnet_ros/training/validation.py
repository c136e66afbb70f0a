"""Scores the network that is being trained, as `gwcnet eval` would."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import Dataset
from gwcnet_ros.evaluation.methods import as_method
from gwcnet_ros.evaluation.metrics import MAX_TRUTH, Score, average, is_scorable, score_pair
from gwcnet_ros.evaluation.scoring import outcomes
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.paper import GwcNet
from gwcnet_ros.runtime.torch_backend import NetworkBackend
from gwcnet_ros.settings import MatcherSettings
from gwcnet_ros.stereo.colours import colour_disparity, colour_error
from gwcnet_ros.stereo.images import with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.training.distributed import ProcessGroup
from gwcnet_ros.training.recipe import Recipe
from gwcnet_ros.training.samples import Sample
from gwcnet_ros.training.scenes import unseen_scenes

SCENE_COUNT = 48


@dataclass(frozen=True)
class Verdict:
    score: Score
    metric: str  # decides which checkpoint is best
    picture: np.ndarray  # one pair's left view, disparity and error

    @property
    def error(self) -> float:
        return self.score.dense[self.metric]


class Validator:
    """Uses the validation pairs; or, for a run on procedural scenes alone, scenes that it does not train on."""

    def __init__(self, network: StereoNetwork, recipe: Recipe, datasets: list[Dataset], group: ProcessGroup) -> None:
        self._network, self._datasets, self._group = network, datasets, group
        self.has_data = bool(datasets) or not recipe.data
        self._crop = max(recipe.crops, key=lambda crop: crop.disparity_range)
        # Pairs on disk are scored up to MAX_TRUTH, whatever range the crops have.
        self._range = MAX_TRUTH if datasets else self._crop.disparity_range

    def __call__(self) -> Verdict:
        self._group.share_statistics(self._network)
        shares = self._group.each(self._score_own_share)
        scores = [score for share, _ in shares for score in share]
        if not scores:
            raise InputError(f"No validation pair has a tenth of its truth below {MAX_TRUTH} px; use smaller images.")
        metric = self._datasets[0].benchmark.metric if self._datasets else "bad-2"
        return Verdict(average(scores), metric, shares[0][1])

    def _score_own_share(self) -> tuple[list[Score], np.ndarray]:
        scores, picture = [], np.empty(0)
        for left, disparity, valid, truth in self._estimates():
            scores += [score_pair(disparity, valid, truth)] if is_scorable(truth) else []
            if not picture.size:
                maps = colour_disparity(disparity, valid, self._range), colour_error(disparity, truth, valid)
                picture = np.vstack([with_channels(left, 3), *maps])
        return scores, picture

    def _estimates(self) -> Iterator[tuple[np.ndarray, ...]]:
        backend = NetworkBackend(self._network, MatcherSettings(disparity_range=self._range, precision="fp32"))
        method = as_method("", StereoMatcher(backend=backend), isinstance(self._network, GwcNet))
        for dataset in self._datasets:
            for each in outcomes([method], dataset.pairs[self._group.rank :: self._group.size], dataset.benchmark):
                yield each.left, each.disparity, each.valid, each.truth
        for left, right, truth, *_ in [] if self._datasets else self._scenes:
            yield left, *method.match(left, right), truth

    @cached_property
    def _scenes(self) -> list[Sample]:
        scenes = unseen_scenes(SCENE_COUNT, self._crop.height, self._crop.width, self._range)
        return scenes[self._group.rank :: self._group.size]
