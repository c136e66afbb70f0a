"""CUDA graphs. Without them, a small network's time on a GPU is mostly Python, launching kernels."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

Result = TypeVar("Result")


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    arguments: tuple[Tensor | int, ...]
    result: Any


class Replayed(Generic[Result]):
    """Stands in for `work`, which must never wait for the GPU. The next call may overwrite the result."""

    def __init__(self, work: Callable[..., Result]) -> None:
        self._work, self._pool = work, torch.cuda.graph_pool_handle()
        self._recordings: dict[tuple, _Recording | None] = {}

    def __call__(self, *arguments: Tensor | int) -> Result:
        kind = tuple(each.shape if isinstance(each, Tensor) else each for each in arguments)
        if kind not in self._recordings:  # cuDNN sets itself up in the first pass, which cannot be recorded
            self._recordings[kind] = None
            return self._work(*arguments)
        recording = self._recordings[kind] = self._recordings[kind] or self._record(arguments)
        for kept, given in zip(recording.arguments, arguments, strict=True):
            if isinstance(kept, Tensor) and isinstance(given, Tensor):
                kept.copy_(given)
        recording.graph.replay()
        return recording.result

    def _record(self, arguments: tuple[Tensor | int, ...]) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        # Per thread, since a data loader's thread goes on pinning memory.
        with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
            result = self._work(*arguments)
        return _Recording(graph, arguments, result)
