"""The training loop, for every network."""

import logging
import os
from dataclasses import asdict
from pathlib import Path

import torch
import yaml
from tqdm import tqdm

from gwcnet_ros.errors import SettingError
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from gwcnet_ros.network.variants import build_variant
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.training.batches import Batch, batches_from
from gwcnet_ros.training.losses import loss_for
from gwcnet_ros.training.muon import Muon, suits_muon
from gwcnet_ros.training.recipe import Recipe, recipe_from

CHECKPOINT_NAME = "last.pt"
MAX_GRADIENT_NORM = 2.0

log = logging.getLogger(__name__)


class Trainer:
    """One run, kept in one folder."""

    def __init__(self, recipe: Recipe, folder: Path, resume: bool = False) -> None:
        self.recipe, self.checkpoint = recipe, folder / CHECKPOINT_NAME
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        if self.checkpoint.exists() and not resume:
            raise SettingError(f"{folder} already holds a run. Add --resume to go on with it, or choose another --out.")
        saved = load_checkpoint(self.checkpoint) if resume else None
        if saved and recipe_from(saved.run["recipe"]) != recipe:
            raise SettingError(
                f"The run in {folder} began with another recipe. Resume it with {folder / 'recipe.yaml'}."
            )
        start = saved or _first_weights(recipe)
        self.network, self._history = start.network, start.history[:-1] if saved else start.history
        _check_crops(recipe, self.network)
        _to_channels_last(self.network.to(self.device))
        self._optimisers = _optimisers(self.network, recipe)
        self._loss = loss_for(self.network)
        self.step = saved.run["step"] if saved else 0
        if saved:
            for optimiser, state in zip(self._optimisers, saved.run["optimisers"], strict=True):
                optimiser.load_state_dict(state)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "recipe.yaml").write_text(yaml.safe_dump(asdict(recipe), sort_keys=False))

    def run(self, workers: int | None = None) -> None:
        """`workers` processes draw the scenes; by default they get half the cores, and the network the rest."""
        cores = len(os.sched_getaffinity(0))
        workers = cores // 2 if workers is None else max(workers, 0)
        torch.set_num_threads(max(1, min(torch.get_num_threads(), cores - workers)))
        self.network.train()
        batches = batches_from(self.step, self.recipe, self.network.input_format.channels, workers)
        losses = []
        for batch in tqdm(batches, initial=self.step, total=self.recipe.steps, unit="step", disable=None):
            losses.append(self.learn(batch.to(self.device)))
            if self.step % self.recipe.save_every == 0 or self.step == self.recipe.steps:
                self.save()
                log.info("step %d of %d: loss %.3f", self.step, self.recipe.steps, torch.tensor(losses).nanmean())
                losses.clear()

    def learn(self, batch: Batch) -> float:
        """Takes one step and returns its loss. A step whose gradient is not finite leaves the network as it was."""
        statistics = [buffer.clone() for buffer in self.network.buffers()]
        loss = self._loss(self.network.training_outputs(batch.left, batch.right, batch.disparity_range), batch)
        self.network.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM, foreach=True).isfinite():
            for optimiser in self._optimisers:
                optimiser.param_groups[0]["lr"] = self.recipe.rate_at(self.step)
                optimiser.step()
        else:
            log.warning("step %d skipped: its gradient is not finite", self.step)
            for buffer, before in zip(self.network.buffers(), statistics, strict=True):
                buffer.copy_(before)
        self.step += 1
        return loss.item()

    def save(self) -> None:
        recipe, states = asdict(self.recipe), [optimiser.state_dict() for optimiser in self._optimisers]
        run = {"recipe": recipe, "step": self.step, "optimisers": states}
        # The history travels with the model, so it names no path of this machine.
        stage = {"recipe": {key: value for key, value in recipe.items() if key != "start_from"}, "step": self.step}
        save_checkpoint(self.checkpoint, self.network, [*self._history, stage], run)


def _first_weights(recipe: Recipe) -> Checkpoint:
    torch.manual_seed(recipe.seed)
    network = build_variant(recipe.network)
    if not recipe.start_from:
        return Checkpoint(network)
    start = load_checkpoint(open_model(recipe.start_from).weights)
    if start.network.state_dict().keys() != network.state_dict().keys():
        raise SettingError(f"`start_from` ({recipe.start_from}) is not a {recipe.network}; set `network` to match it.")
    return start


def _check_crops(recipe: Recipe, network: StereoNetwork) -> None:
    stride = network.input_format.stride
    if any(length % stride for crop in recipe.crops for length in (crop.height, crop.width, crop.disparity_range)):
        raise SettingError(
            f"Each crop's height, width and disparity_range must be multiples of {stride} for {recipe.network}."
        )


def _to_channels_last(network: StereoNetwork) -> None:
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
    for parameter in network.parameters():
        parameter.data = parameter.data.to(memory_format=layouts.get(parameter.ndim, torch.contiguous_format))


def _optimisers(network: StereoNetwork, recipe: Recipe) -> list[torch.optim.Optimizer]:
    if recipe.optimiser == "adam":
        return [torch.optim.Adam(network.parameters(), recipe.learning_rate)]
    kernels = [parameter for parameter in network.parameters() if suits_muon(parameter)]
    others = [parameter for parameter in network.parameters() if not suits_muon(parameter)]
    return [
        Muon(kernels, recipe.learning_rate, recipe.weight_decay),
        torch.optim.Adam(others, recipe.learning_rate, betas=(0.9, 0.98), fused=True),
    ]
