"""The GPU back end. It trusts an engine only after a self-test at the engine's own size."""

import logging
import threading
from dataclasses import asdict
from importlib import import_module

import numpy as np

from gwcnet_ros.errors import BackendError, Interrupted
from gwcnet_ros.runtime.base import Backend
from gwcnet_ros.runtime.model import ModelFolder, graph_name
from gwcnet_ros.runtime.selftest import self_test
from gwcnet_ros.runtime.tensorrt.cache import CacheEntry, Engine, cache_folder
from gwcnet_ros.runtime.tensorrt.cuda import Cuda
from gwcnet_ros.runtime.tensorrt.library import Shapes, TensorRt
from gwcnet_ros.runtime.tensorrt.runner import EngineRunner
from gwcnet_ros.settings import MatcherSettings

# A Jetson's GPU shares its memory with everything else.
MAX_WORKSPACE_BYTES, MAX_WORKSPACE_SHARE = 4 << 30, 0.25

log = logging.getLogger(__name__)


class TensorRtBackend(Backend):
    name = "tensorrt"
    uses_gpu = True

    def __init__(self, model: ModelFolder, settings: MatcherSettings) -> None:
        self._library = TensorRt(import_module("tensorrt"))
        self._cuda = Cuda(import_module("cuda.bindings.driver"))
        self._model, self._folder = model, cache_folder(settings.engine_cache)
        self.input_format, self.disparity_range = model.input_format, model.range_for(settings.disparity_range)
        precisions = ("fp16", "fp32") if settings.precision == "auto" else ("fp32",)
        self._graphs = {precision: model.graph(precision) for precision in precisions}
        self._workspace = min(MAX_WORKSPACE_BYTES, int(MAX_WORKSPACE_SHARE * self._cuda.memory_bytes))
        self._interrupted = threading.Event()
        self._runner: EngineRunner | None = None
        self._describe(precisions[0])

    def prepare(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        if self._runner is None or self._runner.arrays["left"].shape[1:3] != (height, width):
            self.close()
            try:
                self._cuda.use()
                self._open(self._model.input_shapes(height, width, self.disparity_range))
            finally:
                self.activity = ""
        assert self._runner is not None
        return self._runner.arrays["left"][0], self._runner.arrays["right"][0]

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        assert self._runner is not None
        return self._runner.run()

    def interrupt(self) -> None:
        self._interrupted.set()

    def close(self) -> None:
        if self._runner:
            self._runner.close()
        self._runner = None

    def _open(self, shapes: Shapes) -> None:
        graphs = {precision: self._model.hashes[graph_name(precision)] for precision in self._graphs}
        # Not the memory: a Jetson's is the system's, which differs from boot to boot.
        machine = {"tensorrt": self._library.version} | asdict(self._cuda.device)
        entry = CacheEntry(self._folder, {"graphs": graphs, "shapes": shapes}, machine)
        with entry.locked(
            lambda: self._go_on("Waiting for another process that is building the same TensorRT engine.")
        ):
            engine, not_kept = self._start_cached(entry, shapes), ""
            if engine is None:
                engine = self._build_and_start(shapes)
                not_kept = entry.store(engine)
        self._describe(engine.precision)
        self.uncached = bool(not_kept)
        self.warnings = tuple(filter(None, (engine.warning, not_kept)))
        log.info("The engine passed its self-test: %s.", self.description)
        for warning in self.warnings:
            log.warning(warning)

    def _start_cached(self, entry: CacheEntry, shapes: Shapes) -> Engine | None:
        engine = entry.load()
        try:
            if engine:
                self._start(engine.plan, shapes)
        except BackendError as error:
            log.warning("The cached engine is unusable (%s); building it again.", error)
            return None
        return engine

    def _build_and_start(self, shapes: Shapes) -> Engine:
        _, height, width, _ = shapes["left"]
        failures: list[str] = []
        for precision, graph in self._graphs.items():
            task = f"Building a TensorRT {precision.upper()} engine for {width}x{height}, which can take minutes."
            log.info(task)
            self._go_on(task)
            try:
                plan = self._library.build(graph, shapes, self._workspace, self._on_build_step)
                self._start(plan, shapes)
            except BackendError as error:
                self._go_on(task)  # a cancelled build looks like a failed one
                failures.append(f"{precision.upper()}: {error}.")
            else:
                return Engine(
                    plan, precision, " ".join(["Using FP32, which is slower.", *failures]) if failures else ""
                )
        advice = "Free GPU memory, or lower `scale` or `disparity_range`."
        raise BackendError(" ".join([f"No TensorRT engine works for {width}x{height}.", *failures, advice]))

    def _start(self, plan: bytes, shapes: Shapes) -> None:
        self._runner = EngineRunner(self._cuda, *self._library.load(plan, shapes))
        try:
            # The second run replays the CUDA graph, as every later frame will.
            for _ in range(2):
                self_test(self, shapes["left"][1], shapes["left"][2], self._model.self_test)
        except BaseException:
            self.close()
            raise

    def _on_build_step(self, step: str) -> bool:
        self.progress = step
        return not self._interrupted.is_set()

    def _go_on(self, activity: str) -> None:
        if self._interrupted.is_set():
            raise Interrupted("Stopped before the TensorRT engine was ready.")
        self.activity, self.progress = activity, ""

    def _describe(self, precision: str) -> None:
        self.description = f"TensorRT {self._library.version}, {precision.upper()} on {self._cuda.device.name}"
