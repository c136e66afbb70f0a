"""A training recipe: a YAML file of plain values."""

from dataclasses import dataclass, fields
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from gwcnet_ros.errors import SettingError
from gwcnet_ros.settings import Settings, setting

RECIPE_VERSION = 1


@dataclass(frozen=True)
class Crop(Settings):
    height: int = setting(128, "Height of the crops.", low=32)
    width: int = setting(288, "Width of the crops.", low=32)
    disparity_range: int = setting(96, "Disparity range.", low=16, high=1024)
    batch: int = setting(4, "Pairs per step.", low=1)
    steps: int = setting(1, "Steps in a row with this crop, before the next one takes its turn.", low=1)


@dataclass(frozen=True)
class Recipe(Settings):
    version: int = setting(RECIPE_VERSION, "Version of the recipe format.", low=1, high=RECIPE_VERSION)
    network: str = setting("gwcnet-rt", "The network to train.")
    start_from: str = setting("", "Weights to start from: a shipped name, a model folder or a checkpoint.")
    steps: int = setting(1000, "Optimiser steps.", low=1)
    optimiser: str = setting("muon", "Muon for kernels and Adam for the rest, or Adam alone.", choices=("muon", "adam"))
    learning_rate: float = setting(0.004, "Peak learning rate.", low=0.0)
    warmup_steps: int = setting(100, "Steps over which the rate rises to its peak.", low=1)
    decay_share: float = setting(0.6, "Last share of the steps, over which the rate falls to zero.", low=0.0, high=1.0)
    weight_decay: float = setting(0.02, "Decoupled weight decay of the kernels under Muon.", low=0.0)
    seed: int = setting(0, "Seed of the initial weights and the scenes.", low=0)
    save_every: int = setting(500, "Steps between checkpoints.", low=1)
    crops: tuple[Crop, ...] = (Crop(),)

    def crop_at(self, step: int) -> Crop:
        turns = [crop for crop in self.crops for _ in range(crop.steps)]
        return turns[step % len(turns)]

    def rate_at(self, step: int) -> float:
        decay = (1 - step / self.steps) / self.decay_share if self.decay_share else 1.0
        return self.learning_rate * min((step + 1) / self.warmup_steps, 1.0, decay)


def shipped_recipes() -> dict[str, Path]:
    folder = Path(str(resources.files("gwcnet_ros.training") / "recipes"))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_recipe(name: str, overrides: list[str]) -> Recipe:
    """Reads a shipped recipe or a YAML file, then applies `key=value` overrides."""
    path = shipped_recipes().get(name, Path(name))
    if not path.is_file():
        raise SettingError(f"No recipe '{name}'. Give a YAML file or one of: {', '.join(shipped_recipes())}.")
    try:
        values = yaml.safe_load(path.read_bytes())
        changes = {key: yaml.safe_load(text) for key, _, text in (override.partition("=") for override in overrides)}
    except yaml.YAMLError as error:
        raise SettingError(f"The recipe {path}, or an override, is not valid YAML: {error}") from error
    if not isinstance(values, dict):
        raise SettingError(
            f"{path} must hold `key: value` lines; the keys are {', '.join(f.name for f in fields(Recipe))}."
        )
    return recipe_from(values | changes)


def recipe_from(values: dict[str, Any]) -> Recipe:
    crops = values.get("crops", [{}])
    if not isinstance(crops, list | tuple) or not crops or not all(isinstance(crop, dict) for crop in crops):
        raise SettingError("`crops` must be a list such as [{height: 128, width: 288, disparity_range: 96, batch: 4}].")
    return Recipe.from_values(values | {"crops": tuple(Crop.from_values(crop) for crop in crops)})
