"""A training recipe: a YAML file of plain values."""

import io
from dataclasses import asdict, dataclass, field, fields, replace
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gwcnet_ros.errors import SettingError
from gwcnet_ros.settings import Settings, Spec, setting

RECIPE_VERSION = 1
REQUIRED = "???"
_DROP_EPOCH = Spec(0, "An epoch, counted from 0.", low=0)


@dataclass(frozen=True)
class Crop(Settings):
    height: int = setting(128, "Height of the crops.", low=32, high=3072)
    width: int = setting(288, "Width of the crops.", low=32, high=4096)
    disparity_range: int = setting(96, "Disparity range.", low=16, high=1024)
    batch: int = setting(4, "Pairs per step, over all processes.", low=1)
    steps: int = setting(1, "Steps in a row with this crop, before the next one takes its turn.", low=1, high=1000)


@dataclass(frozen=True)
class Source(Settings):
    path: str = setting(REQUIRED, "A dataset's folder, or a list file.")
    list_root: str = setting("", "Where a list file's paths start; empty means beside it.")
    repeat: int = setting(1, "Times that each pair is drawn in an epoch.", low=1, high=10000)


@dataclass(frozen=True)
class Recipe(Settings):
    version: int = setting(RECIPE_VERSION, "Version of the recipe format.", low=1, high=RECIPE_VERSION)
    network: str = setting("gwcnet-rt", "The network to train; empty takes that of `start_from`.")
    network_options: dict[str, Any] = field(default_factory=dict)
    start_from: str = setting("", "Weights to start from: a shipped name, a model folder or a checkpoint.")
    data: tuple[Source, ...] = ()
    validation: tuple[Source, ...] = ()
    holdout: str = setting(
        "auto",
        "Pairs of `data` kept for validation. `paper` is the paper's split. `auto` is that too for Scene Flow "
        "and a complete KITTI, and otherwise the last tenth by name, unless `validation` is given.",
        choices=("auto", "paper", "none"),
    )
    max_validation_pairs: int = setting(200, "Larger validation sets are thinned evenly; 0 keeps them whole.", low=0)
    expected_pairs: int = setting(0, "Warn unless there are this many training pairs; 0 never warns.", low=0)
    expected_validation_pairs: int = setting(0, "The same for validation pairs.", low=0)
    procedural_share: float = setting(0.0, "Share of the samples that are procedural scenes.", low=0.0, high=1.0)
    scene_reuse: int = setting(1, "Times that each scene is used. Above 1, it saves CPU time and takes memory.", low=1)
    augment: bool = setting(False, "Vary the scale, exposure and noise of `data`. It is always cropped at random.")
    crops: tuple[Crop, ...] = (Crop(),)
    steps: int = setting(1000, "Optimiser steps.", low=1)
    epochs: int = setting(0, "Passes over `data`; above 0, it replaces `steps`.", low=0)
    optimiser: str = setting("muon", "Muon for kernels and Adam for the rest, or Adam alone.", choices=("muon", "adam"))
    learning_rate: float = setting(0.004, "Peak learning rate.", low=0.0, high=1.0)
    warmup_steps: int = setting(100, "Steps over which the rate rises to its peak.", low=0)
    decay_share: float = setting(0.6, "Last share of the steps, over which the rate falls to zero.", low=0.0, high=1.0)
    drop_epochs: tuple[int, ...] = ()
    drop_factor: float = setting(0.5, "Multiplies the rate at each of `drop_epochs`.", low=0.0, high=1.0)
    weight_decay: float = setting(0.02, "Decoupled weight decay of the kernels under Muon.", low=0.0)
    max_gradient_norm: float = setting(2.0, "Longer gradients are shortened to this; 0 leaves them.", low=0.0)
    freeze_norms: bool = setting(False, "Keep batch norm's statistics: steadier with small batches, and faster.")
    precision: str = setting("fp32", "Of the convolutions; `bf16` needs a GPU.", choices=("fp32", "bf16", "fp16"))
    accumulate: int = setting(1, "Parts in which each process works through its batch, to save memory.", low=1)
    seed: int = setting(0, "Seed of the initial weights and of every sample.", low=0, high=2**32 - 1)
    save_every: int = setting(500, "Steps between checkpoints.", low=1)
    validate_every: int = setting(500, "Steps between validations; 0 means each epoch.", low=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start_from == REQUIRED or not (self.network or self.start_from):
            raise SettingError("This recipe fine-tunes; give the weights to start from with --start-from.")
        if not self.data and self.procedural_share < 1:
            raise SettingError("This recipe needs a dataset; give it with --data, or set `procedural_share` to 1.")
        if self.data and self.procedural_share == 1:
            raise SettingError("`data` would go unused, as `procedural_share` is 1. Lower it, or use `finetune`.")
        if not self.data and (self.epochs or self.drop_epochs or not self.validate_every):
            raise SettingError("Scenes have no epochs: set `epochs=0`, `drop_epochs=[]` and `validate_every`.")

    @property
    def turns(self) -> list[Crop]:
        """The crop of each step, until they repeat."""
        return [crop for crop in self.crops for _ in range(crop.steps)]

    def without_paths(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key not in ("start_from", "data", "validation")}


def shipped_recipes() -> dict[str, Path]:
    folder = Path(str(resources.files("gwcnet_ros.training") / "recipes"))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_recipe(name: str, overrides: list[str], **given: Any) -> Recipe:
    """Reads a shipped recipe or a YAML file, then applies the `given` values and the `key=value` overrides.

    In an override, `a.b` is key `b` of the mapping `a`, or of each entry of the list `a`.
    """
    path = shipped_recipes().get(name, Path(name).expanduser())
    if not path.is_file():
        raise SettingError(f"No recipe '{name}'. Give a YAML file or one of: {', '.join(shipped_recipes())}.")
    values = _parse(path.read_bytes(), f"The recipe {path}")
    if not isinstance(values, dict):
        keys = ", ".join(item.name for item in fields(Recipe))
        raise SettingError(f"{path} must hold `key: value` lines; the keys are {keys}.")
    values |= given
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise SettingError(f"The override '{override}' must have the form key=value.")
        outer, _, inner = key.partition(".")
        value = _parse(f"value: {text}".encode(), f"The override '{override}'")["value"]
        old = values.get(outer) or {}
        if inner and isinstance(old, list):
            value = [_mapping(outer, entry) | {inner: value} for entry in old]
        elif inner:
            value = _mapping(outer, old) | {inner: value}
        values[outer] = value
    return recipe_from(values)


def recipe_from(values: dict[str, Any]) -> Recipe:
    def entries(key: str) -> list:
        value = values.get(key)
        return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]

    def sources(key: str) -> tuple[Source, ...]:
        return tuple(_absolute(Source.from_values(_mapping(key, entry))) for entry in entries(key))

    nested = {
        "network_options": _mapping("network_options", values.get("network_options") or {}),
        "data": sources("data"),
        "validation": sources("validation"),
        "crops": tuple(Crop.from_values(_mapping("crops", crop)) for crop in entries("crops") or [{}]),
        "drop_epochs": tuple(_DROP_EPOCH.check("drop_epochs", epoch) for epoch in entries("drop_epochs")),
    }
    return Recipe.from_values(values | nested)


def _parse(content: bytes, origin: str) -> Any:
    """`${...}` stays text, since paths may hold it."""
    try:
        return OmegaConf.to_container(OmegaConf.load(io.BytesIO(content)), resolve=False)
    except (yaml.YAMLError, OmegaConfBaseException, OSError) as error:
        raise SettingError(f"{origin} is not valid YAML: {error}") from error


def _mapping(key: str, entry: Any) -> dict[str, Any]:
    if key in ("data", "validation") and isinstance(entry, str):
        return {"path": entry}
    if not isinstance(entry, dict):
        raise SettingError(f"`{key}` holds {entry!r} where a mapping such as {{key: value}} belongs.")
    return entry


def _absolute(source: Source) -> Source:
    """So that the saved recipe works from any folder."""
    if source.path == REQUIRED:
        raise SettingError("Each entry of `data` and `validation` needs a `path`.")
    path, root = (name and str(Path(name).expanduser().absolute()) for name in (source.path, source.list_root))
    return replace(source, path=path, list_root=root)
