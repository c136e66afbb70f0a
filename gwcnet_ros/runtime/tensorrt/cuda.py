"""The CUDA runtime, with every return value checked."""

from dataclasses import dataclass
from typing import Any

from gwcnet_ros.errors import BackendError


@dataclass(frozen=True)
class Device:
    name: str
    compute_capability: str
    driver_version: int
    memory_bytes: int


class Cuda:
    """`api` is the module `cuda.bindings.runtime`."""

    def __init__(self, api: Any) -> None:
        self.api = api

    def call(self, name: str, *arguments: Any) -> Any:
        """The call's one result, if it has any."""
        status, *results = getattr(self.api, name)(*arguments)
        if status != self.api.cudaError_t.cudaSuccess:
            raise BackendError(f"CUDA's {name} failed with {status.name}")
        return results[0] if results else None

    def select_device(self) -> Device:
        """Takes the first device that CUDA_VISIBLE_DEVICES leaves."""
        self.call("cudaSetDevice", 0)
        properties = self.call("cudaGetDeviceProperties", 0)
        return Device(
            name=properties.name.decode().rstrip("\0"),
            compute_capability=f"{properties.major}.{properties.minor}",
            driver_version=self.call("cudaDriverGetVersion"),
            memory_bytes=properties.totalGlobalMem,
        )
