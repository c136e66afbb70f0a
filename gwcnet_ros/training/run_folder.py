"""Where a run keeps its files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import yaml

from gwcnet_ros.atomic import remove_drafts, try_lock, write_atomically
from gwcnet_ros.errors import SettingError
from gwcnet_ros.network.checkpoints import Checkpoint, load_checkpoint
from gwcnet_ros.training.recipe import Recipe, recipe_from


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.last, self.best = path, path / "last.pt", path / "best.pt"
        self.recipe, self.model, self.curves = path / "resolved.yaml", path / "model", path / "tensorboard"

    @property
    def result(self) -> Path:
        return self.best if self.best.exists() else self.last

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / ".lock").open("a") as lock:
            if not try_lock(lock):
                raise SettingError(f"Another run is using {self.path}; stop it, or choose another --out.")
            for path in (self.last, self.best):
                remove_drafts(path)
            yield

    def saved_run(self, recipe: Recipe, fingerprint: str, resume: bool) -> Checkpoint | None:
        """The checkpoint to go on from, or None if there is nothing here to lose."""
        if not any(os.path.lexists(path) for path in (self.last, self.best, self.model)):
            return None
        if not (resume and self.last.exists()):
            remedy = "Add --resume to go on with it, or choose" if self.last.exists() else "Choose"
            raise SettingError(f"{self.path} already holds a run. {remedy} another --out.")
        saved = load_checkpoint(self.last)
        if not saved.run:
            raise SettingError(f"{self.last} holds weights but no run. Use --start-from, and another --out.")
        before, now = recipe_from(saved.run["recipe"]).without_paths(), recipe.without_paths()
        # Another machine may need the batch in other parts.
        changed = [key for key in now if now[key] != before[key] and key != "accumulate"]
        if changed:
            raise SettingError(
                f"The run in {self.path} began with another `{changed[0]}`. Resume it with the recipe {self.recipe}."
            )
        if saved.run["data"] != fingerprint:
            raise SettingError(
                f"The run in {self.path} began with other pairs. Restore them, or start a new run from {self.last}."
            )
        return saved

    def write_recipe(self, recipe: Recipe) -> None:
        write_atomically(self.recipe, yaml.safe_dump(asdict(recipe), sort_keys=False).encode())
