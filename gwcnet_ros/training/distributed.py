"""The processes that train together: one, or those that torchrun started."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import nn

from gwcnet_ros.errors import GwcNetError, SettingError

Result = TypeVar("Result")


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1
    size_here: int = 1  # on this machine

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def total(self, *values: float) -> list[float]:
        """Each value, summed over the processes."""
        if self.size == 1:
            return list(values)
        sums = torch.tensor(values, dtype=torch.float64, device=self.device)
        dist.all_reduce(sums)
        return sums.tolist()

    def gather(self, value: Result) -> list[Result]:
        values = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def each(self, work: Callable[[], Result]) -> list[Result]:
        """Every process's result. An error in one is raised in all, so that none is left waiting."""
        outcome: Any
        try:
            outcome = work()
        except (GwcNetError, OSError) as error:
            outcome = error
        outcomes = self.gather(outcome)
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
        return outcomes

    def leader_does(self, work: Callable[[], Result]) -> Result:
        results: list[Any] = self.each(work if self.leads else lambda: None)
        return results[0]

    def share_statistics(self, network: nn.Module) -> None:
        """Batch norm's running statistics follow each process's own samples; the leader's count."""
        for buffer in network.buffers() if self.size > 1 else ():
            dist.broadcast(buffer, 0)


@contextmanager
def join_process_group() -> Iterator[ProcessGroup]:
    size, place = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("LOCAL_RANK", 0))
    device = torch.device("cpu")
    if torch.cuda.is_available():
        if place >= torch.cuda.device_count():
            raise SettingError(f"This machine has {torch.cuda.device_count()} GPUs; lower --nproc-per-node to that.")
        device = torch.device("cuda", place)
        torch.cuda.set_device(device)
    if size == 1:
        yield ProcessGroup(device)
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield ProcessGroup(device, dist.get_rank(), size, int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    finally:
        dist.destroy_process_group()
