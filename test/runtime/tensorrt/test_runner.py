import gc
import weakref

import numpy as np
import pytest
from fake_gpu import FakeContext, FakeCuda

from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.tensorrt.cuda import Cuda
from gwcnet_ros.runtime.tensorrt.runner import EngineRunner, TensorSpec

IMAGE, MAP = TensorSpec((1, 8, 12, 1), np.uint8), TensorSpec((1, 8, 12), np.float32)
TENSORS = {"left": IMAGE, "right": IMAGE, "range": TensorSpec((32,), np.float32), "disparity": MAP, "confidence": MAP}


def compute(left, right):
    return left[..., 0] + 2.0 * right[..., 0], left[..., 0] / 2


def start(cuda, succeeds=lambda name: True):
    context = FakeContext(cuda, compute, succeeds)
    context.shapes = {"left": IMAGE.shape, "right": IMAGE.shape}
    return EngineRunner(Cuda(cuda), context, TENSORS), context


def check_frames(runner, count):
    for frame in np.random.default_rng(0).integers(0, 256, (count, 2, 8, 12, 1), np.uint8):
        runner.arrays["left"][0], runner.arrays["right"][0] = frame
        np.testing.assert_array_equal(runner.run(), compute(*frame))


def test_every_frame_gets_its_own_result_from_buffers_allocated_once():
    cuda = FakeCuda()
    runner, context = start(cuda)
    check_frames(runner, 100)
    assert (context.executions, cuda.calls["cuMemAlloc"], cuda.calls["cuMemHostAlloc"]) == (2, 5, 4)
    context = weakref.ref(context)
    runner.close()
    gc.collect()
    assert not cuda.alive
    assert context() is None


@pytest.mark.parametrize(
    "fault", ["refuses", "synchronises", "cuStreamBeginCapture", "cuStreamEndCapture", "cuGraphInstantiate"]
)
def test_the_plain_path_takes_over_when_capture_fails(fault, caplog):
    cuda = FakeCuda()
    cuda.failing = (fault, 1)

    def succeeds(name):
        if cuda.captured is not None and fault == "synchronises":
            cuda.cuStreamSynchronize(None)
        return cuda.captured is None or fault != "refuses"

    runner, _ = start(cuda, succeeds)
    check_frames(runner, 5)
    assert "without a CUDA graph" in caplog.text
    assert not cuda.calls["cuGraphLaunch"]
    runner.close()
    assert not cuda.alive


@pytest.mark.parametrize(
    "failing",
    [
        ("cuStreamCreate", 1),
        ("cuEventCreate", 1),
        ("cuMemAlloc", 4),
        ("cuMemHostAlloc", 3),
        ("cuCtxSetCurrent", 3),
        ("cuMemcpyHtoDAsync", 1),
        ("cuMemcpyDtoHAsync", 2),
        ("cuGraphLaunch", 1),
        ("cuEventRecord", 2),
        ("cuEventSynchronize", 2),
    ],
)
def test_a_failing_cuda_call_is_named_and_nothing_leaks(failing):
    cuda = FakeCuda()
    cuda.failing = failing
    with pytest.raises(BackendError, match=f"{failing[0]} failed with CUDA_ERROR_OUT_OF_MEMORY"):
        check_frames(start(cuda)[0], 3)
    gc.collect()
    assert not cuda.alive
