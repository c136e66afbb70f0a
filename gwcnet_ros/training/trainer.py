"""The training loop, for every network."""

import logging
import math
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

import torch

from gwcnet_ros.errors import GwcNetError, InputError, Interrupted, SettingError
from gwcnet_ros.machine import available_cores
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.blocks import freeze_norms
from gwcnet_ros.network.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from gwcnet_ros.network.variants import build_variant
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.training.batches import StepData, Steps
from gwcnet_ros.training.corpus import Corpus, gather_corpus
from gwcnet_ros.training.distributed import ProcessGroup
from gwcnet_ros.training.learner import Learner
from gwcnet_ros.training.monitor import Monitor
from gwcnet_ros.training.recipe import Recipe
from gwcnet_ros.training.run_folder import RunFolder
from gwcnet_ros.training.schedule import Schedule
from gwcnet_ros.training.validation import Validator

MAX_WORKERS = 16
MAX_SKIPS_IN_A_ROW = 100
GO_ON = "Run the same command with --resume to go on."

log = logging.getLogger(__name__)


def train(
    recipe: Recipe, path: Path, group: ProcessGroup, resume: bool = False, workers: int | None = None
) -> "Trainer":
    """Runs the recipe to its end. `workers` processes prepare samples; by default they get half the cores."""
    folder, corpora = RunFolder(path), group.each(lambda: gather_corpus(recipe))
    corpus = corpora[group.rank]
    if len({each.fingerprint for each in corpora}) > 1:
        raise InputError("The machines found different pairs; give each the same copy of the data.")
    with ExitStack() as stack:
        group.leader_does(lambda: stack.enter_context(folder.locked()))
        saved = group.leader_does(lambda: folder.saved_run(recipe, corpus.fingerprint, resume))
        trainer = Trainer(recipe, corpus, saved or group.leader_does(lambda: _first_weights(recipe)), folder, group)
        group.leader_does(lambda: folder.write_recipe(recipe))
        trainer.run(workers)
    return trainer


class Trainer:
    def __init__(
        self, recipe: Recipe, corpus: Corpus, start: Checkpoint, folder: RunFolder, group: ProcessGroup
    ) -> None:
        self.network, self.folder = start.network, folder
        self._recipe, self._corpus, self._group = recipe, corpus, group
        _check_crops(recipe, self.network, group)
        self._schedule, self._learner = Schedule(recipe, len(corpus.training)), Learner(self.network, recipe, group)
        self._validator = Validator(self.network, recipe, corpus.validation, group)
        self._history = start.history[:-1] if start.run else start.history
        self.step: int = start.run.get("step", 0)
        self._best_error: float = start.run.get("best_error", math.inf)
        self._validation_due: bool = start.run.get("validation_due", False)
        if start.run:
            self._learner.restore(start.run)

    def run(self, workers: int | None) -> None:
        cores = max(available_cores() // self._group.size_here, 1)
        workers = min(cores // 2, MAX_WORKERS) if workers is None else max(workers, 0)
        torch.set_num_threads(max(1, min(torch.get_num_threads(), cores - workers)))
        self.network.train()
        if self._recipe.freeze_norms:
            freeze_norms(self.network)
        group, channels = self._group, self.network.input_format.channels
        steps = Steps(self._recipe, self._corpus.training, channels, group.rank, group.size)
        monitor = Monitor(self.folder.curves if group.leads else None, self.step, self._schedule.steps)
        if group.leads and not self._validator.has_data:
            log.info("No pair is kept for validation, so there will be no best.pt; --validation gives some.")
        with closing(monitor):
            # Also finds a damaged validation file now, rather than an epoch later.
            if self._validator.has_data and self._recipe.start_from and self.step == 0:
                monitor.validated(0, self._validator(), is_best=False)
            if self._validation_due:
                self._validate(monitor)
            with _stop_requests() as requests:
                self._loop(iter(steps.loader(self.step, workers)), monitor, requests)

    def _loop(self, steps: Iterator[StepData], monitor: Monitor, stop_requests: list[int]) -> None:
        skips = 0
        while self.step < self._schedule.steps:
            asked = perf_counter()
            data = next(steps)
            waited, rate = perf_counter() - asked, self._schedule.rate_at(self.step)
            self._stop_if_needed(data.fault, bool(stop_requests), skips)
            loss = self._learner.learn(data.parts, rate)
            skips = skips + 1 if math.isnan(loss) else 0
            self.step += 1
            monitor.stepped(self.step, loss, rate, waited)
            validates = self._validator.has_data and self._schedule.validates_after(self.step)
            if validates or self.step % self._recipe.save_every == 0 or self.step == self._schedule.steps:
                self._save_last(validation_due=validates)
                if validates:
                    self._validate(monitor)
                monitor.summarise(self.step)

    def _stop_if_needed(self, fault: str, requested: bool, skips: int) -> None:
        faults, requests = self._group.total(bool(fault), requested)
        if not (faults or requests or skips >= MAX_SKIPS_IN_A_ROW):
            return
        self._save_last()
        saved = f"The run is saved at step {self.step}."
        if faults:
            raise InputError(f"{max(self._group.gather(fault))} {saved} {GO_ON}")
        if requests:
            raise Interrupted(f"Stopped. {saved} {GO_ON}")
        raise GwcNetError(
            f"{skips} steps in a row had no labels or no finite loss. {saved} Check that the disparities are in "
            "pixels and within the crops' range; or lower `learning_rate`, or use `precision=fp32`."
        )

    def _validate(self, monitor: Monitor) -> None:
        try:
            verdict = self._validator()
        except InputError as error:
            raise InputError(f"{error} The run is saved at step {self.step}. {GO_ON}") from error
        is_best = verdict.error < self._best_error
        if is_best:
            self._best_error = verdict.error
            self._save(self.folder.best)
        self._save_last()
        monitor.validated(self.step, verdict, is_best)

    def _save_last(self, validation_due: bool = False) -> None:
        progress = {"step": self.step, "best_error": self._best_error, "validation_due": validation_due}
        setup = {"recipe": asdict(self._recipe), "data": self._corpus.fingerprint}
        self._save(self.folder.last, progress | setup | self._learner.state())

    def _save(self, path: Path, run: dict[str, Any] | None = None) -> None:
        self._group.share_statistics(self.network)
        stage = {"recipe": self._recipe.without_paths(), "data": self._corpus.summary, "step": self.step}
        self._group.leader_does(lambda: save_checkpoint(path, self.network, [*self._history, stage], run))


def _first_weights(recipe: Recipe) -> Checkpoint:
    torch.manual_seed(recipe.seed)
    if not recipe.start_from:
        return Checkpoint(build_variant(recipe.network, recipe.network_options))
    start = load_checkpoint(open_model(recipe.start_from).weights)
    if recipe.network or recipe.network_options:
        wanted = build_variant(recipe.network, recipe.network_options)
        if wanted.grow_from(start.network):
            return Checkpoint(wanted, start.history)
        if _shapes(start.network) != _shapes(wanted):
            raise SettingError(
                f"`start_from` ({recipe.start_from}) is not this recipe's {recipe.network}. "
                "Give other weights, or add `--set network=` to train the network that they have."
            )
    return Checkpoint(start.network, start.history)


def _shapes(network: StereoNetwork) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in network.state_dict().items()}


def _check_crops(recipe: Recipe, network: StereoNetwork, group: ProcessGroup) -> None:
    stride, batch = network.input_format.stride, min(crop.batch for crop in recipe.crops)
    if any(length % stride for crop in recipe.crops for length in (crop.height, crop.width, crop.disparity_range)):
        raise SettingError(f"This network needs each crop's height, width and range to be multiples of {stride}.")
    if batch < group.size * recipe.accumulate:
        raise SettingError(
            f"A batch of {batch} cannot be split among {group.size} processes in {recipe.accumulate} parts each. "
            "Raise `crops.batch`, or lower `accumulate` or the number of processes."
        )


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Collects SIGINT and SIGTERM, so that the run stops between steps. A second Ctrl-C stops it at once."""
    requests: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in requests and "WORLD_SIZE" not in os.environ:
            raise KeyboardInterrupt
        requests.append(number)

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requests
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
