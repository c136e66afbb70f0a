"""One optimiser step: mixed precision, accumulation, many processes, and guards for the weights."""

import logging
import math
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from gwcnet_ros.errors import SettingError
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.replay import Replayed
from gwcnet_ros.training.batches import Batch
from gwcnet_ros.training.distributed import ProcessGroup
from gwcnet_ros.training.losses import objective_for
from gwcnet_ros.training.muon import Muon, suits_muon
from gwcnet_ros.training.recipe import Recipe

HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}

log = logging.getLogger(__name__)


class _TrainingPass(nn.Module):
    """DistributedDataParallel watches only `forward`."""

    def __init__(self, network: StereoNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, left: Tensor, right: Tensor, disparity_range: int) -> list[Tensor]:
        return self.network.training_outputs(left, right, disparity_range)


class Learner:
    def __init__(self, network: StereoNetwork, recipe: Recipe, group: ProcessGroup) -> None:
        self._network, self._recipe, self._group = network, recipe, group
        _to_channels_last(network.to(group.device))
        self._pass: nn.Module = _TrainingPass(network)
        if group.size > 1:
            self._pass = DistributedDataParallel(self._pass)
        self._objective, self._optimisers = objective_for(network), _optimisers(network, recipe)
        self._half = HALF_TYPES.get(recipe.precision)
        if self._half == torch.bfloat16 and group.device.type == "cpu":
            # Seen in torch 2.13, with dilated depthwise kernels and with 3D kernels on small volumes.
            log.warning("Training in fp32: on CPUs, torch's bf16 convolutions give wrong gradients for some shapes.")
            self._half = None
        self._scaler = torch.GradScaler(group.device.type, enabled=recipe.precision == "fp16")
        replays = group.device.type == "cuda" and group.size == 1
        self._differentiate = Replayed(self._add_gradients) if replays else self._add_gradients

    def learn(self, parts: list[Batch], rate: float) -> float:
        """Returns the loss over all processes; or NaN, with the network as it was, if the batch could not be used."""
        parts = [part.to(self._group.device) for part in parts]
        counts = [int(self._objective.supervised(part).sum()) for part in parts]
        (everyones,) = self._group.total(sum(counts))
        if not everyones:
            return math.nan
        statistics = [buffer.clone() for buffer in self._network.buffers()]
        self._network.zero_grad(set_to_none=False)
        # Weighing each part by its pixels gives the mean over the whole batch.
        losses = [
            self._backward(part, count / everyones, last=part is parts[-1])
            for part, count in zip(parts, counts, strict=True)
        ]
        (loss,) = self._group.total(sum(losses))
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        limit = self._recipe.max_gradient_norm or math.inf
        norm = torch.nn.utils.clip_grad_norm_(self._network.parameters(), limit, foreach=True)
        sound = math.isfinite(loss + norm.item())
        if sound:
            for optimiser in self._optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
        else:
            for buffer, before in zip(self._network.buffers(), statistics, strict=True):
                buffer.copy_(before)
        self._scaler.update()
        return loss if sound else math.nan

    def state(self) -> dict[str, Any]:
        return {"optimisers": [each.state_dict() for each in self._optimisers], "scaler": self._scaler.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self._scaler.load_state_dict(state["scaler"])

    def _backward(self, batch: Batch, share: float, last: bool) -> float:
        shared = self._pass if isinstance(self._pass, DistributedDataParallel) else None
        try:
            with shared.no_sync() if shared and not last else nullcontext():
                return self._differentiate(torch.tensor(share, device=self._group.device), *batch).item()
        except torch.OutOfMemoryError as error:
            raise SettingError("The GPU ran out of memory. Raise `accumulate`, or set `precision=bf16`.") from error

    def _add_gradients(self, share: Tensor, *fields: Any) -> Tensor:
        batch = Batch(*fields)
        with torch.autocast(self._group.device.type, self._half, enabled=self._half is not None, cache_enabled=False):
            outputs = self._pass(batch.left, batch.right, batch.disparity_range)
        loss = share * self._objective.loss(outputs, batch)
        # The processes' gradients are averaged, and the shares call for a sum.
        self._scaler.scale(loss * self._group.size).backward()
        return loss.detach()


def _to_channels_last(network: StereoNetwork) -> None:
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
    for parameter in network.parameters():
        parameter.data = parameter.data.to(memory_format=layouts.get(parameter.ndim, torch.contiguous_format))


def _optimisers(network: StereoNetwork, recipe: Recipe) -> list[torch.optim.Optimizer]:
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if recipe.optimiser == "adam":
        return [torch.optim.Adam(learnt, recipe.learning_rate)]
    kernels = [parameter for parameter in learnt if suits_muon(parameter)]
    others = [parameter for parameter in learnt if not suits_muon(parameter)]
    return [
        Muon(kernels, recipe.learning_rate, recipe.weight_decay),
        torch.optim.Adam(others, recipe.learning_rate, betas=(0.9, 0.98), fused=True),
    ]
