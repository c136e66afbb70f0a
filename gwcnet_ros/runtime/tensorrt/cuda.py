"""CUDA's driver API, with every return value checked. Unlike the runtime API, it needs only the system's libcuda."""

from dataclasses import dataclass
from typing import Any

from gwcnet_ros.errors import BackendError


@dataclass(frozen=True)
class Device:
    name: str
    compute_capability: str
    driver_version: int


class Cuda:
    """On the first device that CUDA_VISIBLE_DEVICES leaves. `api` is the module `cuda.bindings.driver`."""

    def __init__(self, api: Any) -> None:
        self.api = api
        self.call("cuInit", 0)
        device = self.call("cuDeviceGet", 0)
        # TensorRT works in this context too. It lasts as long as the process.
        self._context = self.call("cuDevicePrimaryCtxRetain", device)
        self.use()
        parts = (
            getattr(api.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}")
            for part in ("MAJOR", "MINOR")
        )
        self.device = Device(
            name=self.call("cuDeviceGetName", 256, device).partition(b"\0")[0].decode(),
            compute_capability=".".join(str(self.call("cuDeviceGetAttribute", part, device)) for part in parts),
            driver_version=self.call("cuDriverGetVersion"),
        )
        self.memory_bytes: int = self.call("cuDeviceTotalMem", device)

    def call(self, name: str, *arguments: Any) -> Any:
        """The call's one result, if it has any."""
        status, *results = getattr(self.api, name)(*arguments)
        if status != self.api.CUresult.CUDA_SUCCESS:
            raise BackendError(f"CUDA's {name} failed with {status.name}")
        return results[0] if results else None

    def use(self) -> None:
        """Each thread must, before its other calls."""
        self.call("cuCtxSetCurrent", self._context)

    def use_quietly(self) -> None:
        """For cleaning up, which must go on whatever fails."""
        self.api.cuCtxSetCurrent(self._context)
