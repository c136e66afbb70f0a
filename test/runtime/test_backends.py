import os
import platform
import subprocess
import sys
import time

import numpy as np
import pytest

from gwcnet_ros import StereoMatcher
from gwcnet_ros.evaluation.metrics import score_pair
from gwcnet_ros.evaluation.sample import sample_pair

PAIR = sample_pair()


def bad2(result):
    return score_pair(result.disparity, result.valid, PAIR.truth).dense["bad-2"]


@pytest.mark.parametrize(("height", "width", "disparity_range"), [(500, 741, 192), (33, 97, 16), (200, 300, 400)])
def test_the_fp32_graph_matches_torch_at_any_size_and_range(height, width, disparity_range):
    pytest.importorskip("torch")
    views = PAIR.left[:height, :width], PAIR.right[:height, :width]
    graph, reference = (
        StereoMatcher(backend=name, disparity_range=disparity_range, precision="fp32")(*views)
        for name in ("openvino", "torch")
    )
    assert np.abs(graph.disparity - reference.disparity).mean() < 0.01
    assert np.abs(graph.confidence - reference.confidence).mean() < 0.001


@pytest.mark.skipif(platform.machine() != "x86_64", reason="INT8 is used on x86-64 only")
def test_int8_is_as_good_as_fp32_even_without_vnni(tmp_path):
    code = (
        "import sys, numpy, gwcnet_ros; from gwcnet_ros.evaluation.sample import sample_pair;"
        "matcher = gwcnet_ros.StereoMatcher(backend='openvino'); assert 'INT8' in matcher.backend.description;"
        "numpy.save(sys.argv[1], matcher(*sample_pair()[:2]).disparity)"
    )
    subprocess.run(
        [sys.executable, "-c", code, tmp_path / "d.npy"], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )
    limit = 1.03 * bad2(StereoMatcher(backend="openvino", precision="fp32")(PAIR.left, PAIR.right))
    result = StereoMatcher(backend="openvino")(PAIR.left, PAIR.right)
    assert bad2(result) < limit
    result.disparity[:] = np.load(tmp_path / "d.npy")
    assert bad2(result) < limit


def test_one_thread_uses_one_core():
    matcher = StereoMatcher(backend="openvino", threads=1)
    matcher(PAIR.left, PAIR.right)
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(5):
        matcher(PAIR.left, PAIR.right)
    assert time.process_time() - cpu < 1.2 * (time.perf_counter() - wall)


def test_signals_still_arrive_after_matchers_are_freed_out_of_order():
    program = """
import gc, signal
from gwcnet_ros import StereoMatcher
matchers = [StereoMatcher(backend="openvino") for _ in range(2)]
for index in range(2):
    matchers[index].prepare(32, 32)
while matchers:
    del matchers[0]
    gc.collect()
signal.signal(signal.SIGINT, lambda *_: print("handled"))
signal.raise_signal(signal.SIGINT)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "handled\n")
