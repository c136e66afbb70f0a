import logging
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rigs import plane

from gwcnet_ros import StereoMatcher
from gwcnet_ros.errors import BackendError, Interrupted

PAIR = plane(25, 150, 70)


def started(pair=PAIR, **settings):
    matcher = StereoMatcher(**{"disparity_range": 64} | settings)
    result = matcher(*pair)
    assert 50 / np.median(result.disparity[result.valid]) == pytest.approx(2, abs=0.03)
    return matcher.backend


def engines(tmp_path):
    return list(tmp_path.glob("gwcnet_ros/*.engine"))


def test_auto_takes_tensorrt_in_fp16_and_builds_once(trt):
    for _ in range(2):
        backend = started()
        assert (backend.description, backend.warnings) == ("TensorRT 10.3.0, FP16 on Fake GPU", ())
        backend.close()
    assert trt.builds == ["fp16"]
    assert not trt.cuda.alive


def test_size_range_and_precision_each_have_their_own_engine(trt, tmp_path):
    matcher = StereoMatcher(disparity_range=64)
    for width in (150, 200, 150):
        assert matcher(*plane(25, width, 70)).disparity.shape == (70, width)
    assert [kind for kind, _, _ in trt.cuda.alive.values()].count("stream") == 1
    started(disparity_range=96)
    started(precision="fp32")
    assert trt.builds == ["fp16"] * 3 + ["fp32"]


@pytest.mark.parametrize("change", ["version", "gpu", "driver"])
def test_a_stale_engine_is_logged_and_rebuilt(trt, caplog, change):
    started()
    owner, name, value = {
        "version": (trt, "__version__", "10.3.1"),
        "gpu": (trt.cuda, "gpu", b"B"),
        "driver": (trt.cuda, "driver", 1),
    }[change]
    setattr(owner, name, value)
    with caplog.at_level(logging.INFO, "gwcnet_ros"):
        started()
    assert "another TensorRT version, driver or GPU" in caplog.text
    assert trt.builds == ["fp16"] * 2


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-5], lambda old: old.replace(b"160", b"192")])
def test_a_damaged_engine_is_rebuilt(trt, tmp_path, caplog, damage):
    started()
    (path,) = engines(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    started()
    started()
    assert "damaged" in caplog.text
    assert trt.builds == ["fp16"] * 2


def test_a_cached_engine_is_tested_again_at_each_start(trt):
    started()
    trt.spoil["fp16"] = 2
    assert "FP32" in started().description


CALLS = [
    "parse",
    "build_serialized_network",
    "deserialize_cuda_engine",
    "create_execution_context",
    "set_input_shape",
    "set_tensor_address",
    "execute_async_v3",
]


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1.0, *CALLS])
def test_fp32_stands_in_for_a_failed_fp16_and_says_so_at_every_start(trt, fault):
    if fault in CALLS:
        trt.refusing.add((fault, "fp16"))
    else:
        trt.spoil["fp16"] = fault
    for _ in range(2):
        backend = started()
        assert "FP32" in backend.description
        assert backend.warnings[0].startswith("Using FP32, which is slower. FP16: ")
    assert trt.builds.count("fp32") == 1


def test_when_nothing_works_the_error_has_each_reason_and_nothing_is_kept(trt, tmp_path):
    trt.refusing.add(("build_serialized_network", "fp16"))
    trt.spoil["fp32"] = 5
    with pytest.raises(
        BackendError, match=r"FP16: .*build_serialized_network refused.*FP32: it failed the self-test.*`scale`"
    ):
        started(backend="tensorrt")
    assert not engines(tmp_path)
    assert not trt.cuda.alive


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"has_cuda": False}, "newer than the driver: CUDA initialization failure"),
        ({"refusing": {("parse", "fp16"), ("parse", "fp32")}}, "could not parse"),
        ({"refusing": {("build_serialized_network", "fp16"), ("build_serialized_network", "fp32")}}, "could not build"),
        ({"spoil": {"fp16": 9, "fp32": 9}}, "failed the self-test"),
    ],
)
def test_auto_goes_on_with_the_cpu_and_says_why_but_a_named_back_end_fails(trt, changes, cause):
    vars(trt).update(changes)
    backend = started()
    assert backend.name == "openvino"
    assert re.match(f"This machine's NVIDIA GPU is not used.*{cause}", *backend.warnings)
    with pytest.raises(BackendError, match=cause):
        started(backend="tensorrt")
    assert not trt.cuda.alive


def test_a_jetson_that_boots_with_other_memory_keeps_its_engine(trt):
    started()
    trt.cuda.memory -= 300 << 20
    started()
    assert trt.builds == ["fp16"]


def test_nan_at_run_time_becomes_invalid_pixels(trt):
    matcher = StereoMatcher(disparity_range=64)
    matcher(*PAIR)
    trt.spoil["fp16"] = np.nan
    result = matcher(*PAIR)
    assert (result.failed_pixels, result.valid.any(), result.disparity.max()) == (150 * 70, False, 0)


def test_two_nodes_starting_together_build_once(trt):
    trt.build_seconds = 0.5
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda matcher: matcher.prepare(70, 150), [StereoMatcher(disparity_range=64) for _ in range(2)]))
    assert trt.builds == ["fp16"]


def test_a_cache_that_cannot_be_written_costs_only_a_rebuild(trt, tmp_path):
    (tmp_path / "gwcnet_ros").touch()  # permissions would not stop root
    for _ in range(2):
        assert "Set `engine_cache`" in started().warnings[0]
    assert trt.builds == ["fp16"] * 2


def test_closing_stops_a_build_and_leaves_no_file(trt, tmp_path):
    trt.build_seconds = 600
    matcher = StereoMatcher()

    def close_during_the_build():
        while "Timing tactics" not in matcher.backend.progress:
            time.sleep(0.01)
        matcher.close()

    threading.Thread(target=close_during_the_build, daemon=True).start()
    with pytest.raises(Interrupted):
        matcher(*PAIR)
    assert trt.builds == ["fp16"]
    assert [path.suffix for path in (tmp_path / "gwcnet_ros").iterdir()] == [".lock"]


def test_the_draft_of_a_killed_writer_is_cleared(trt, tmp_path):
    started()
    (path,) = engines(tmp_path)
    draft = path.rename(path.with_name(f".{path.name}.0123"))
    started()
    assert not draft.exists()


def test_tensorrt_8_is_refused_with_the_reason(trt):
    trt.__version__, trt.NetworkDefinitionCreationFlag = "8.6.2", object()
    with pytest.raises(BackendError, match=r"8\.6\.2 is too old.*JetPack 6\.1"):
        StereoMatcher(backend="tensorrt")
