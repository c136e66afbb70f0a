"""Runs one engine: pinned buffers, one stream and a CUDA graph, all made once."""

import ctypes
import logging
import weakref
from contextlib import ExitStack
from math import prod
from typing import Any, NamedTuple

import numpy as np

from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.tensorrt.cuda import Cuda

UPLOADS, DOWNLOADS = ("left", "right"), ("disparity", "confidence")

log = logging.getLogger(__name__)


class TensorSpec(NamedTuple):
    shape: tuple[int, ...]
    dtype: type


class EngineRunner:
    """Owns an execution context. `arrays` are views of pinned memory, and die with `close`."""

    def __init__(self, cuda: Cuda, context: Any, tensors: dict[str, TensorSpec]) -> None:
        self._cuda = cuda
        self._graph: Any = None
        self._try_capture = True
        self.arrays: dict[str, np.ndarray] = {}
        self._on_device: dict[str, int] = {}
        self._held = [context]
        # Undone in reverse: graph, context, buffers, event, stream. Failures there are ignored, so that all is tried.
        self._cleanup, api = ExitStack(), cuda.api
        self.close = weakref.finalize(self, _clean_up, cuda, self._cleanup)
        try:
            self._stream = cuda.call("cuStreamCreate", api.CUstream_flags.CU_STREAM_NON_BLOCKING)
            self._cleanup.callback(api.cuStreamDestroy, self._stream)
            # The default wait spins a core.
            flags = api.CUevent_flags.CU_EVENT_BLOCKING_SYNC | api.CUevent_flags.CU_EVENT_DISABLE_TIMING
            self._done = cuda.call("cuEventCreate", flags)
            self._cleanup.callback(api.cuEventDestroy, self._done)
            for name, spec in tensors.items():
                self._allocate(name, spec)
        except BackendError:
            self.close()
            raise
        self._cleanup.callback(self._held.clear)
        self._cleanup.callback(api.cuStreamSynchronize, self._stream)

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        self._cuda.use()
        if self._graph is None:
            self._enqueue()
        else:
            self._cuda.call("cuGraphLaunch", self._graph, self._stream)
        self._cuda.call("cuEventRecord", self._done, self._stream)
        self._cuda.call("cuEventSynchronize", self._done)
        if self._try_capture:  # only after a plain run, in which TensorRT finishes setting up
            self._try_capture = False
            self._capture()
        return self.arrays["disparity"][0], self.arrays["confidence"][0]

    def _allocate(self, name: str, spec: TensorSpec) -> None:
        api, size = self._cuda.api, prod(spec.shape) * np.dtype(spec.dtype).itemsize
        self._on_device[name] = int(self._cuda.call("cuMemAlloc", size))
        self._cleanup.callback(api.cuMemFree, self._on_device[name])
        if not self._held[0].set_tensor_address(name, self._on_device[name]):
            raise BackendError(f"TensorRT refused the buffer of `{name}`")
        if name in UPLOADS + DOWNLOADS:  # of `range`, only the length counts
            pinned = self._cuda.call("cuMemHostAlloc", size, 0)
            self._cleanup.callback(api.cuMemFreeHost, pinned)
            memory = np.ctypeslib.as_array((ctypes.c_byte * size).from_address(pinned))
            self.arrays[name] = memory.view(spec.dtype).reshape(spec.shape)

    def _enqueue(self) -> None:
        call = self._cuda.call
        for name in UPLOADS:
            host, device = self.arrays[name], self._on_device[name]
            call("cuMemcpyHtoDAsync", device, host.ctypes.data, host.nbytes, self._stream)
        if not self._held[0].execute_async_v3(int(self._stream)):
            raise BackendError("TensorRT could not run the engine")
        for name in DOWNLOADS:
            host, device = self.arrays[name], self._on_device[name]
            call("cuMemcpyDtoHAsync", host.ctypes.data, device, host.nbytes, self._stream)

    def _capture(self) -> None:
        """One launch then replaces hundreds, which is most of a frame's CPU time."""
        api = self._cuda.api
        try:
            self._cuda.call(
                "cuStreamBeginCapture", self._stream, api.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
            )
            with ExitStack() as captured:
                try:
                    self._enqueue()
                finally:
                    graph = self._cuda.call("cuStreamEndCapture", self._stream)
                    captured.callback(api.cuGraphDestroy, graph)
                self._graph = self._cuda.call("cuGraphInstantiate", graph, 0)
        except BackendError as error:
            log.warning("Running without a CUDA graph, which costs more CPU time: %s.", error)
            return
        self._cleanup.callback(api.cuGraphExecDestroy, self._graph)
        self._cleanup.callback(api.cuStreamSynchronize, self._stream)


def _clean_up(cuda: Cuda, cleanup: ExitStack) -> None:
    cuda.use_quietly()
    cleanup.close()
