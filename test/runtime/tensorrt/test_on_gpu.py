"""The checks that need an NVIDIA GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gwcnet_ros import StereoMatcher
from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.runtime.installing import has_nvidia_gpu
from gwcnet_ros.runtime.tensorrt.cuda import Cuda
from gwcnet_ros.runtime.tensorrt.runner import EngineRunner, TensorSpec

pytestmark = pytest.mark.skipif(not has_nvidia_gpu(), reason="needs an NVIDIA GPU")
IMAGE, MAP = TensorSpec((1, 480, 640, 1), np.uint8), TensorSpec((1, 480, 640), np.float32)
TENSORS = {"left": IMAGE, "right": IMAGE, "disparity": MAP, "confidence": MAP}
# Slow on purpose, to expose a missing wait.
KERNEL = """extern "C" __global__
void match(unsigned char* left, unsigned char* right, float* disparity, float* confidence) {
    for (long long start = clock64(); clock64() - start < 1000000;) {}
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    disparity[i] = left[i] + 2.0f * right[i];
    confidence[i] = left[i] * 0.5f;
}"""


class KernelContext:
    """A real kernel where TensorRT's context would be. Its second call is the one that is captured."""

    def __init__(self, cuda, fault=None):
        self.cupy, self.cuda, self.fault = pytest.importorskip("cupy"), cuda, fault
        self.kernel, self.addresses, self.executions = self.cupy.RawKernel(KERNEL, "match"), {}, 0
        self.kernel.compile()

    def set_tensor_address(self, name, address):
        self.addresses[name] = np.uint64(address)
        return True

    def execute_async_v3(self, stream):
        self.executions += 1
        if self.executions == 2 and self.fault:
            return self.fault == "synchronises" and bool(self.cuda.api.cuStreamSynchronize(stream))
        with self.cupy.cuda.ExternalStream(stream):
            self.kernel((480,), (640,), tuple(self.addresses[name] for name in TENSORS))
        return True


@pytest.fixture
def cuda():
    return Cuda(pytest.importorskip("cuda.bindings.driver"))


def run_frames(cuda, count, fault=None):
    context = KernelContext(cuda, fault)
    runner = EngineRunner(cuda, context, TENSORS)
    for left, right in np.random.default_rng(0).integers(0, 256, (count, 2, 480, 640), np.uint8):
        runner.arrays["left"][0, ..., 0], runner.arrays["right"][0, ..., 0] = left, right
        np.testing.assert_array_equal(runner.run(), (left + 2.0 * right, left / 2))
    runner.close()
    return context.executions


@pytest.mark.parametrize(
    ("fault", "executions"),
    [(None, 2), ("refuses", 101), ("synchronises", 101)],
)
def test_real_cuda_moves_every_frame(cuda, fault, executions):
    assert run_frames(cuda, 100, fault) == executions


def test_opening_and_closing_in_a_worker_leaks_no_gpu_memory(cuda):
    def free_after_use(_):
        cuda.use()
        run_frames(cuda, 3)
        return cuda.call("cuMemGetInfo")

    with ThreadPoolExecutor(1) as pool:
        free = list(pool.map(free_after_use, range(30)))
    assert free[1] - free[-1] < 8 << 20


@pytest.mark.parametrize(("precision", "gap"), [("auto", 0.25), ("fp32", 0.01)])
def test_real_tensorrt_agrees_with_the_cpu(tmp_path, precision, gap):
    pytest.importorskip("tensorrt")
    views, gpu = sample_pair()[:2], StereoMatcher(backend="tensorrt", precision=precision, engine_cache=str(tmp_path))
    assert (
        np.abs(gpu(*views).disparity - StereoMatcher(backend="openvino", precision="fp32")(*views).disparity).mean()
        < gap
    )
    assert gpu.backend.warnings == ()
