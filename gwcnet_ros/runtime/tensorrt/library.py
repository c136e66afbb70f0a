"""Builds and loads engines. TensorRT reports failure by return values, and gives the reason only to its logger."""

from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any

from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.tensorrt.runner import TensorSpec

Shapes = dict[str, tuple[int, ...]]
# Is told what the builder is doing, and answers whether to go on.
Progress = Callable[[str], bool]


class TensorRt:
    """`trt` is the module `tensorrt`. Features are detected, not inferred from its version."""

    def __init__(self, trt: Any) -> None:
        self._trt, self.version = trt, trt.__version__
        if not hasattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED"):
            raise BackendError(
                f"TensorRT {self.version} is too old: it cannot follow a graph's own precisions. "
                "Upgrade to 10.3 or later (JetPack 6.1 or later)"
            )
        self.logger = _logger(trt)
        self._runtime: Any = None

    def build(self, graph: bytes, shapes: Shapes, workspace_bytes: int, progress: Progress) -> bytes:
        """A plan for exactly these input shapes, in the precisions that the graph declares."""
        trt = self._trt
        self.logger.errors.clear()
        builder = self._create(trt.Builder)
        network = self._require(
            builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED)), "start"
        )
        parser = trt.OnnxParser(network, self.logger)
        if not parser.parse(graph):
            reasons = "; ".join(str(parser.get_error(index)) for index in range(parser.num_errors))
            raise BackendError(f"TensorRT could not parse the graph: {reasons}")

        profile, config = builder.create_optimization_profile(), builder.create_builder_config()
        for name, shape in shapes.items():
            profile.set_shape(name, shape, shape, shape)
        self._require(config.add_optimization_profile(profile) >= 0, "accept the input sizes")
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, workspace_bytes)
        if hasattr(trt.BuilderFlag, "TF32"):
            config.clear_flag(trt.BuilderFlag.TF32)  # it has only FP16's mantissa
        monitor = _monitor(trt, progress)  # the config does not keep it alive
        config.progress_monitor = monitor
        return bytes(self._require(builder.build_serialized_network(network, config), "build the engine"))

    def load(self, plan: bytes, shapes: Shapes) -> tuple[Any, dict[str, TensorSpec]]:
        """An execution context, which keeps its engine alive, and the engine's tensors."""
        trt = self._trt
        self.logger.errors.clear()
        self._runtime = self._runtime or self._create(trt.Runtime)
        engine = self._require(self._runtime.deserialize_cuda_engine(plan), "load the engine")
        context = self._require(engine.create_execution_context(), "find memory for the engine")
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        for name in names:
            if name in shapes:
                self._require(context.set_input_shape(name, shapes[name]), f"set the size of `{name}`")
        return context, {
            name: TensorSpec(tuple(context.get_tensor_shape(name)), trt.nptype(engine.get_tensor_dtype(name)))
            for name in names
        }

    def _create(self, kind: Any) -> Any:
        try:
            return kind(self.logger)
        except TypeError as error:  # how the bindings report that the constructor gave nothing
            reason = "; ".join(self.logger.errors) or str(error)
            raise BackendError(
                f"TensorRT cannot start CUDA; its CUDA may be newer than the driver: {reason}"
            ) from error

    def _require(self, result: Any, action: str) -> Any:
        if result is None or result is False:
            raise BackendError(f"TensorRT could not {action}: {'; '.join(self.logger.errors) or 'it gave no reason'}")
        return result


@cache
def _logger(trt: Any) -> Any:
    """TensorRT keeps the first logger that it is given, for the life of the process."""

    class Logger(trt.ILogger):
        def __init__(self) -> None:
            trt.ILogger.__init__(self)
            self.errors: deque[str] = deque(maxlen=4)

        def log(self, severity: Any, text: str) -> None:
            if int(severity) <= int(trt.ILogger.Severity.ERROR):
                self.errors.append(text)

    return Logger()


def _monitor(trt: Any, progress: Progress) -> Any:
    class Monitor(trt.IProgressMonitor):
        def __init__(self) -> None:
            trt.IProgressMonitor.__init__(self)
            self._steps: dict[str, int] = {}

        def phase_start(self, phase: str, parent: str | None, steps: int) -> None:
            self._steps[phase] = steps

        def step_complete(self, phase: str, step: int) -> bool:
            return progress(f"{phase}, {step + 1} of {self._steps[phase]}")

        def phase_finish(self, phase: str) -> None:
            pass

    return Monitor()
