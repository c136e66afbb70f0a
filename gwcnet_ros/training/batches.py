"""The batch of each training step. It depends only on the recipe and the step, so a resumed run sees the same data."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from gwcnet_ros.training.recipe import Recipe
from gwcnet_ros.training.scenes import SceneGenerator


class Batch(NamedTuple):
    left: Tensor  # uint8 (N, H, W, C)
    right: Tensor
    disparity: Tensor  # (N, H, W)
    seen: Tensor
    disparity_range: int

    def to(self, device: torch.device) -> "Batch":
        left, right, disparity, seen = (tensor.to(device, non_blocking=True) for tensor in self[:4])
        return Batch(left, right, disparity, seen, self.disparity_range)


class SceneBatches(Dataset[Batch]):
    def __init__(self, recipe: Recipe, channels: int) -> None:
        self._recipe, self._channels = recipe, channels

    @cached_property
    def _scenes(self) -> SceneGenerator:
        cv2.setNumThreads(1)
        return SceneGenerator(self._recipe.seed)

    def __getitem__(self, step: int) -> Batch:
        crop, rng = self._recipe.crop_at(step), np.random.default_rng([self._recipe.seed, step])
        samples = [self._scenes(rng, crop.height, crop.width, crop.disparity_range) for _ in range(crop.batch)]
        left, right, disparity, seen = (torch.from_numpy(np.stack(part)) for part in zip(*samples, strict=True))
        left, right = (grey[..., None].repeat(1, 1, 1, self._channels) for grey in (left, right))
        return Batch(left, right, disparity, seen, crop.disparity_range)


def batches_from(first_step: int, recipe: Recipe, channels: int, workers: int) -> DataLoader[Batch]:
    return DataLoader(
        SceneBatches(recipe, channels),
        batch_size=None,
        sampler=range(first_step, recipe.steps),
        num_workers=workers,
        prefetch_factor=16 if workers else None,
        multiprocessing_context="spawn" if workers else None,
    )
