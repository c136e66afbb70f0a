"""Stand-ins for cuda-bindings and TensorRT. They really move the bytes, and only when the stream is waited for."""

import ctypes
import enum
import json
import threading
import time
from collections import Counter
from types import SimpleNamespace

import numpy as np

from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.runtime.openvino_backend import OpenVinoBackend
from gwcnet_ros.settings import MatcherSettings

Status = enum.IntEnum(
    "Status", {"CUDA_SUCCESS": 0, "CUDA_ERROR_OUT_OF_MEMORY": 2, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED": 901}
)
OK = Status.CUDA_SUCCESS


def view(address, shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_byte * size).from_address(address), dtype).reshape(shape)


class FakeCuda:
    """`failing` names a call and the number of the invocation that fails. `alive` holds what has not been freed."""

    CUresult = Status
    CUstream_flags = SimpleNamespace(CU_STREAM_NON_BLOCKING=1)
    CUevent_flags = SimpleNamespace(CU_EVENT_BLOCKING_SYNC=1, CU_EVENT_DISABLE_TIMING=2)
    CUstreamCaptureMode = SimpleNamespace(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL="thread local")
    CUdevice_attribute = SimpleNamespace(
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR=8, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR=7
    )

    def __init__(self):
        self.alive, self.calls, self.failing = {}, Counter(), None
        self.gpu, self.driver, self.memory, self.thread = b"Fake GPU", 12060, 8 << 30, threading.local()
        self.queued, self.captured, self.capture_broken, self.recorded = [], None, False, 0

    def __getattr__(self, name):
        if not name.startswith("cu"):
            raise AttributeError(name)
        implementation = object.__getattribute__(self, f"_{name[2:]}")

        def call(*arguments):
            self.calls[name] += 1
            if self.failing == (name, self.calls[name]):
                if name == "cuStreamEndCapture":
                    self.captured = None
                return Status.CUDA_ERROR_OUT_OF_MEMORY, None
            result = implementation(*arguments)
            return (result, None) if isinstance(result, Status) else (OK,) if result is None else (OK, result)

        return call

    def enqueue(self, stream, work):
        assert (self.alive[stream][0], self.thread.context) == ("stream", "primary")
        (self.queued if self.captured is None else self.captured).append(work)

    def _new(self, kind, payload=None, size=1):
        assert self.thread.context == "primary"
        memory = np.full(size, 0xFF, np.uint8)  # as floats, NaN
        self.alive[memory.ctypes.data] = (kind, memory, payload)
        return memory.ctypes.data

    def _free(self, kind, handle):
        assert (self.alive.pop(handle)[0], self.thread.context) == (kind, "primary")
        assert kind == "graph" or not self.queued, "freed while the stream is busy"

    def _drain(self, count):
        if self.captured is not None:
            self.capture_broken = True
            return Status.CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
        for work in self.queued[:count]:
            work()
        del self.queued[:count]
        return None

    def _Init(self, flags):
        assert flags == 0

    def _DeviceGet(self, index):
        return index

    def _DevicePrimaryCtxRetain(self, device):
        return "primary"

    def _CtxSetCurrent(self, context):
        self.thread.context = context

    def _DeviceGetName(self, length, device):
        return (self.gpu + b"\0").ljust(length, b"\xff")

    def _DeviceGetAttribute(self, attribute, device):
        return attribute

    def _DeviceTotalMem(self, device):
        return self.memory

    def _DriverGetVersion(self):
        return self.driver

    def _MemAlloc(self, size):
        return self._new("device", size=size)

    def _MemHostAlloc(self, size, flags):
        return self._new("pinned", size=size)

    def _StreamCreate(self, flags):
        return self._new("stream")

    def _EventCreate(self, flags):
        assert flags & self.CUevent_flags.CU_EVENT_BLOCKING_SYNC, "the wait would spin"
        return self._new("event")

    def _MemcpyHtoDAsync(self, target, source, size, stream):
        self._copy(target, source, size, stream, ("pinned", "device"))

    def _MemcpyDtoHAsync(self, target, source, size, stream):
        self._copy(target, source, size, stream, ("device", "pinned"))

    def _copy(self, target, source, size, stream, kinds):
        assert (self.alive[source][0], self.alive[target][0]) == kinds
        assert self.alive[source][1].size == self.alive[target][1].size == size
        self.enqueue(stream, lambda: ctypes.memmove(target, source, size))

    def _EventRecord(self, event, stream):
        self.recorded = len(self.queued)

    def _EventSynchronize(self, event):
        return self._drain(self.recorded)

    def _StreamSynchronize(self, stream):
        return self._drain(len(self.queued))

    def _StreamBeginCapture(self, stream, mode):
        assert mode == "thread local"
        self.captured, self.capture_broken = [], False

    def _StreamEndCapture(self, stream):
        captured, self.captured = self.captured, None
        return Status.CUDA_ERROR_STREAM_CAPTURE_INVALIDATED if self.capture_broken else self._new("graph", captured)

    def _GraphInstantiate(self, graph, flags):
        return self._new("executable", self.alive[graph][2])

    def _GraphLaunch(self, executable, stream):
        for work in self.alive[executable][2]:
            self.enqueue(stream, work)

    def _MemFree(self, handle):
        self._free("device", handle)

    def _MemFreeHost(self, handle):
        self._free("pinned", handle)

    def _StreamDestroy(self, handle):
        self._free("stream", handle)

    def _EventDestroy(self, handle):
        self._free("event", handle)

    def _GraphDestroy(self, handle):
        self._free("graph", handle)

    def _GraphExecDestroy(self, handle):
        self._free("executable", handle)


class FakeContext:
    """Applies `compute(left, right) -> disparity, confidence` to device memory."""

    def __init__(self, cuda, compute, succeeds=lambda name: True):
        self.cuda, self.compute, self.succeeds = cuda, compute, succeeds
        self.shapes, self.addresses, self.executions = {}, {}, 0

    def set_input_shape(self, name, shape):
        self.shapes[name] = tuple(shape)
        return self.succeeds("set_input_shape")

    def get_tensor_shape(self, name):
        return self.shapes.get(name, self.shapes["left"][:3])

    def set_tensor_address(self, name, address):
        self.addresses[name] = address
        return self.succeeds("set_tensor_address")

    def execute_async_v3(self, stream):
        self.executions += 1
        if not self.succeeds("execute_async_v3"):
            return False
        self.cuda.enqueue(stream, self._kernel)
        return True

    def _kernel(self):
        images = (view(self.addresses[name], self.shapes[name], np.uint8)[0] for name in ("left", "right"))
        for name, values in zip(("disparity", "confidence"), self.compute(*images), strict=True):
            view(self.addresses[name], self.get_tensor_shape(name), np.float32)[0] = values


class FakeTensorRt:
    """Its engines run the shipped model on the CPU. `refusing` holds (call, precision) pairs that report failure."""

    NetworkDefinitionCreationFlag = enum.IntEnum("Flag", {"STRONGLY_TYPED": 1})
    MemoryPoolType, BuilderFlag = SimpleNamespace(WORKSPACE=0), SimpleNamespace(TF32=6)
    IProgressMonitor = type("IProgressMonitor", (), {})
    ILogger = type("ILogger", (), {"Severity": SimpleNamespace(ERROR=1)})
    TYPES = (
        ("left", np.uint8),
        ("right", np.uint8),
        ("range", np.float32),
        ("disparity", np.float32),
        ("confidence", np.float32),
    )

    def __init__(self, cuda):
        self.__version__, self.cuda, self.has_cuda = "10.3.0", cuda, True
        self.refusing, self.spoil, self.builds, self.build_seconds = set(), {}, [], 0
        self._model = open_model("gwcnet-rt")

    def nptype(self, dtype):
        return dtype

    def Builder(self, logger):
        self._start_cuda(logger)

        def create_network(flags):
            assert flags == 2
            return SimpleNamespace()

        def create_profile():
            profile = SimpleNamespace(shapes={})
            profile.set_shape = lambda name, low, best, high: profile.shapes.update({name: best})
            return profile

        def create_config():
            config = SimpleNamespace(set_memory_pool_limit=lambda pool, size: None, clear_flag=lambda flag: None)
            config.add_optimization_profile = lambda profile: vars(config).update(vars(profile)) or 0
            return config

        def build(network, config):
            self.builds.append(network.precision)
            steps = 1 + round(20 * self.build_seconds)
            config.progress_monitor.phase_start("Timing tactics", None, steps)
            for step in range(steps):
                time.sleep(0.05)
                if not config.progress_monitor.step_complete("Timing tactics", step):
                    return None
            if not self._succeeds(logger, "build_serialized_network", network.precision):
                return None
            return memoryview(json.dumps([network.precision, config.shapes]).encode())

        return SimpleNamespace(
            create_network=create_network,
            create_optimization_profile=create_profile,
            create_builder_config=create_config,
            build_serialized_network=build,
        )

    def OnnxParser(self, network, logger):
        def parse(graph):
            network.precision = "fp16" if graph == self._model.graph("fp16") else "fp32"
            return self._succeeds(logger, "parse", network.precision)

        return SimpleNamespace(parse=parse, num_errors=1, get_error=lambda index: "parse refused")

    def Runtime(self, logger):
        self._start_cuda(logger)

        def deserialize(plan):
            precision, shapes = json.loads(plan)
            cpu = OpenVinoBackend(self._model, MatcherSettings(disparity_range=shapes["range"][0], precision="fp32"))

            def compute(left, right):
                for buffer, image in zip(cpu.prepare(*shapes["left"][1:3]), (left, right), strict=True):
                    buffer[:] = image
                disparity, confidence = cpu.run()
                return disparity + self.spoil.get(precision, 0), confidence

            def succeeds(name):
                return self._succeeds(logger, name, precision)

            context = FakeContext(self.cuda, compute, succeeds)
            engine = SimpleNamespace(
                num_io_tensors=len(self.TYPES),
                get_tensor_name=lambda index: self.TYPES[index][0],
                get_tensor_dtype=dict(self.TYPES).get,
                create_execution_context=lambda: context if succeeds("create_execution_context") else None,
            )
            return engine if succeeds("deserialize_cuda_engine") else None

        return SimpleNamespace(deserialize_cuda_engine=deserialize)

    def _start_cuda(self, logger):
        if not self.has_cuda:
            logger.log(1, "CUDA initialization failure with error: 35")
            raise TypeError("pybind11::init(): factory function returned nullptr")

    def _succeeds(self, logger, name, precision):
        if (name, precision) in self.refusing:
            logger.log(1, f"{name} refused")
        return (name, precision) not in self.refusing


def as_modules():
    """For `sys.modules`."""
    cuda = FakeCuda()
    return {"tensorrt": FakeTensorRt(cuda), "cuda.bindings.driver": cuda}
