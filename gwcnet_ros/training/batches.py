"""The samples of each training step.

They depend only on the recipe, the data and the step: not on workers, processes or where a run was resumed.
"""

import atexit
import os
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import PairFiles
from gwcnet_ros.memory import keep_freed_memory
from gwcnet_ros.stereo.images import with_channels
from gwcnet_ros.training.cropping import cut_sample
from gwcnet_ros.training.recipe import Crop, Recipe
from gwcnet_ros.training.samples import Sample
from gwcnet_ros.training.scenes import SceneGenerator
from gwcnet_ros.training.schedule import Schedule

# Rounds of the crops before a scene comes again. Most worker counts divide it, so it meets the worker that holds it.
REUSE_ROUNDS = 48
SCENE_STREAM, ORDER_STREAM, CROP_STREAM = range(3)


class Batch(NamedTuple):
    left: Tensor  # uint8 (N, H, W, C)
    right: Tensor
    disparity: Tensor  # (N, H, W)
    seen: Tensor
    emphasis: Tensor
    disparity_range: int

    @classmethod
    def of(cls, samples: list[Sample], channels: int, disparity_range: int) -> "Batch":
        lefts, rights, *labels = zip(*samples, strict=True)
        views = ([np.atleast_3d(with_channels(view, channels)) for view in side] for side in (lefts, rights))
        left, right, disparity, seen, emphasis = (torch.from_numpy(np.stack(part)) for part in (*views, *labels))
        return cls(left, right, disparity, seen, emphasis, disparity_range)

    def to(self, device: torch.device) -> "Batch":
        left, right, disparity, seen, emphasis = (tensor.to(device, non_blocking=True) for tensor in self[:-1])
        return Batch(left, right, disparity, seen, emphasis, self.disparity_range)


class StepData(NamedTuple):
    parts: list[Batch]  # this process's share of the batch
    fault: str = ""  # why there are none


class Steps(Dataset[StepData]):
    def __init__(self, recipe: Recipe, pairs: list[PairFiles], channels: int, rank: int = 0, world: int = 1) -> None:
        self._recipe, self._pairs, self._channels, self._rank, self._world = recipe, pairs, channels, rank, world
        self._turns, self._schedule = recipe.turns, Schedule(recipe, len(pairs))
        self._starts = [0, *accumulate(crop.batch for crop in self._turns)]
        self._order = (-1, np.empty(0, int))
        self._kept_scenes: dict[tuple[int, int], tuple[int, Sample]] = {}

    def __getitem__(self, step: int) -> StepData:
        crop = self._turns[step % len(self._turns)]
        mine = np.array_split(np.arange(crop.batch)[self._rank :: self._world], self._recipe.accumulate)
        try:
            parts = [[self._sample(step, int(slot), crop) for slot in slots] for slots in mine]
        except InputError as error:
            return StepData([], str(error))
        return StepData([Batch.of(samples, self._channels, crop.disparity_range) for samples in parts])

    def loader(self, first_step: int, workers: int) -> DataLoader[StepData]:
        return DataLoader(
            self,
            batch_size=None,
            sampler=range(first_step, self._schedule.steps),
            num_workers=workers,
            prefetch_factor=4 if workers else None,
            pin_memory=torch.cuda.is_available(),
            worker_init_fn=_start_worker,
            multiprocessing_context="spawn" if workers else None,
        )

    def _sample(self, step: int, slot: int, crop: Crop) -> Sample:
        rounds, turn = divmod(step, len(self._turns))
        position = rounds * self._starts[-1] + self._starts[turn] + slot
        scenes_before, scenes_after = (int(count * self._recipe.procedural_share) for count in (position, position + 1))
        if scenes_after > scenes_before:
            return self._scene(step, slot, crop)
        rng = self._rng(CROP_STREAM, position)
        pair = self._pair(position - scenes_before)
        left, right, truth = pair.read()
        return cut_sample(rng, left, right, truth, crop, self._recipe.augment, pair.read_doubt(truth.shape))

    def _pair(self, count: int) -> PairFiles:
        epoch, index = divmod(count, self._schedule.epoch_pairs)
        if self._order[0] != epoch:
            self._order = epoch, self._rng(ORDER_STREAM, epoch).permutation(len(self._pairs))
        return self._pairs[self._order[1][index]]

    def _scene(self, step: int, slot: int, crop: Crop) -> Sample:
        window, place = divmod(step, REUSE_ROUNDS * len(self._turns))
        # Staggered, so that every step has the same share of new scenes to draw.
        edition = (window + place + slot) // self._recipe.scene_reuse
        kept = self._kept_scenes.get((place, slot))
        if kept and kept[0] == edition:
            return kept[1]
        rng = self._rng(SCENE_STREAM, edition, place, slot)
        sample = self._scenes(rng, crop.height, crop.width, crop.disparity_range)
        if self._recipe.scene_reuse > 1:
            self._kept_scenes[place, slot] = edition, sample
        return sample

    def _rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self._recipe.seed, *key])

    @cached_property
    def _scenes(self) -> SceneGenerator:
        return SceneGenerator(self._recipe.seed)


def _start_worker(_: int) -> None:
    cv2.setNumThreads(1)
    keep_freed_memory()
    # Out of reach of Ctrl-C and of torchrun's signals, so that the trainer can finish its step and save.
    os.setsid()
    # Tearing Python down while a batch is on its way to the trainer aborts the worker, with a traceback.
    atexit.register(os._exit, 0)
