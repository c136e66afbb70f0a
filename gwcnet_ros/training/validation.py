"""Scores the network that is being trained, as `gwcnet eval` would."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.contenders import Contender
from gwcnet_ros.evaluation.datasets import Dataset
from gwcnet_ros.evaluation.metrics import MAX_TRUTH, Score, average, is_scorable, score_pair
from gwcnet_ros.evaluation.scoring import outcomes
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.paper import GwcNet
from gwcnet_ros.settings import MatcherSettings
from gwcnet_ros.stereo.colours import colour_disparity, colour_error
from gwcnet_ros.stereo.filters import valid_pixels
from gwcnet_ros.stereo.image_checks import lower_confidence
from gwcnet_ros.stereo.images import pad_into, with_channels
from gwcnet_ros.training.recipe import Recipe
from gwcnet_ros.training.samples import Sample
from gwcnet_ros.training.scenes import unseen_scenes
from gwcnet_ros.training.team import Team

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

    def __init__(self, network: StereoNetwork, recipe: Recipe, datasets: list[Dataset], team: Team) -> None:
        self._network, self._datasets, self._team = network, datasets, team
        self.has_data = bool(datasets) or not recipe.data
        self._crop = max(recipe.crops, key=lambda crop: crop.disparity_range)
        # Pairs on disk are scored up to MAX_TRUTH, whatever range the crops have.
        self._range = MAX_TRUTH if datasets else self._crop.disparity_range

    def __call__(self) -> Verdict:
        self._team.share_statistics(self._network)
        self._network.eval()
        try:
            shares = self._team.each(self._score_pairs if self._datasets else self._score_scenes)
        finally:
            self._network.train()
        scores = [score for share, _ in shares for score in share]
        if not scores:
            raise InputError(f"No validation pair has a tenth of its truth below {MAX_TRUTH} px; use smaller images.")
        metric = self._datasets[0].benchmark.metric if self._datasets else "bad-2"
        return Verdict(average(scores), metric, shares[0][1])

    def _score_pairs(self) -> tuple[list[Score], np.ndarray]:
        wanted, scores, picture = self._network.input_format, [], np.empty(0)
        contender = Contender("", "", self._match, wanted if isinstance(self._network, GwcNet) else None)
        for dataset in self._datasets:
            for outcome in outcomes([contender], dataset.pairs[self._team.rank :: self._team.size], dataset.benchmark):
                scores += [outcome.score] if outcome.score else []
                if not picture.size:
                    picture = self._picture(outcome.left, outcome.disparity, outcome.valid, outcome.truth)
        return scores, picture

    def _score_scenes(self) -> tuple[list[Score], np.ndarray]:
        scores, picture = [], np.empty(0)
        for left, right, truth, _ in self._scenes:
            disparity, valid = self._match(left, right)
            scores += [score_pair(disparity, valid, truth)] if is_scorable(truth) else []
            if not picture.size:
                picture = self._picture(left, disparity, valid, truth)
        return scores, picture

    @cached_property
    def _scenes(self) -> list[Sample]:
        scenes = unseen_scenes(SCENE_COUNT, self._crop.height, self._crop.width, self._range)
        return scenes[self._team.rank :: self._team.size]

    @torch.no_grad()
    def _match(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        wanted = self._network.input_format
        views = np.empty((2, 1, *map(wanted.round_up, left.shape[:2]), wanted.channels), np.uint8)
        window = pad_into(views[0, 0], left, wanted)
        pad_into(views[1, 0], right, wanted)
        maps = self._network(*torch.from_numpy(views).to(self._team.device), self._range)
        disparity, confidence = (np.ascontiguousarray(each[0].cpu().numpy()[window]) for each in maps)
        lower_confidence(confidence, with_channels(left, 1), with_channels(right, 1), self._range)
        return disparity, valid_pixels(disparity, confidence, self._range, MatcherSettings())

    def _picture(self, left: np.ndarray, disparity: np.ndarray, valid: np.ndarray, truth: np.ndarray) -> np.ndarray:
        maps = colour_disparity(disparity, valid, self._range), colour_error(disparity, truth, valid)
        return np.vstack([with_channels(left, 3), *maps])
