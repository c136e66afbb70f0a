"""The CPU back end."""

import platform
from functools import cache

import numpy as np

from gwcnet_ros.errors import BackendError
from gwcnet_ros.machine import cpu_quota
from gwcnet_ros.runtime.base import Backend
from gwcnet_ros.runtime.model import ModelFolder
from gwcnet_ros.runtime.privacy import block_analytics
from gwcnet_ros.settings import MatcherSettings

block_analytics()

import openvino  # noqa: E402

from gwcnet_ros.runtime.arm import flatten_convolutions, keep_divisions  # noqa: E402


@cache
def _core() -> openvino.Core:
    """One for the process. Each swaps the signal stack, so freeing two out of order makes the next signal fatal."""
    return openvino.Core()


class OpenVinoBackend(Backend):
    name = "openvino"

    def __init__(self, model: ModelFolder, settings: MatcherSettings) -> None:
        self.input_format, self.disparity_range = model.input_format, model.range_for(settings.disparity_range)
        self._is_arm = platform.machine() != "x86_64"
        # On Arm, OpenVINO emulates most INT8 operators in floating point, which only adds work.
        quantised = settings.precision == "auto" and model.has_graph("int8") and not self._is_arm
        precision = "int8" if quantised else "fp32"
        self.description = f"OpenVINO {openvino.get_version().split('-')[0]}, {precision.upper()} on the CPU"
        self._model, self._graph = model, model.graph(precision)
        self._options = {
            "INFERENCE_NUM_THREADS": settings.threads or cpu_quota(),
            "PERFORMANCE_HINT": "LATENCY",
            # The default is bf16 or f16 where the processor has it: too coarse for disparities.
            "INFERENCE_PRECISION_HINT": "f32",
            # Pinned threads of two nodes would share the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._buffers = self.new_buffers(0, 0)

    def prepare(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        if self._buffers[0].shape[:2] != (height, width):
            try:
                graph = _core().read_model(self._graph)
                # Fixed shapes let OpenVINO fold the index arithmetic into constants.
                graph.reshape(self._model.input_shapes(height, width, self.disparity_range))
                if self._is_arm:
                    flatten_convolutions(graph)
                    keep_divisions(graph)
                self._request = _core().compile_model(graph, "CPU", self._options).create_infer_request()
            except RuntimeError as error:
                raise BackendError(f"OpenVINO cannot compile the model for {width}x{height}: {error}") from error
            self._buffers = self.new_buffers(height, width)
            for name, buffer in zip(("left", "right"), self._buffers, strict=True):
                self._request.set_tensor(name, openvino.Tensor(buffer[None], shared_memory=True))
        return self._buffers

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        outputs = self._request.infer(share_outputs=True)
        return outputs["disparity"][0], outputs["confidence"][0]

    def kernels(self) -> list[tuple[str, str]]:
        """The kind of each prepared layer, and the kernel that runs it."""
        layers = (
            layer.get_rt_info() for layer in self._request.get_compiled_model().get_runtime_model().get_ordered_ops()
        )
        return [(layer["layerType"].astype(str), layer["primitiveType"].astype(str)) for layer in layers]
