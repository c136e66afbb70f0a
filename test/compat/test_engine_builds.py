"""Our builder code against a real builder. TensorRT-RTX builds without a GPU, but cannot load what it built."""

import numpy as np
import pytest
from onnx_rules import check_rules, largest_half, largest_tensor, load, run_stepwise
from rigs import plane, rgb

from gwcnet_ros import StereoMatcher
from gwcnet_ros.cli.main import main
from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.runtime.tensorrt.library import TensorRt


@pytest.fixture(scope="module")
def rtx():
    pytest.importorskip("tensorrt_rtx_libs", reason="TensorRT-RTX is installed by `make compat`, on x86-64")
    import tensorrt_rtx_bindings

    return TensorRt(tensorrt_rtx_bindings)


@pytest.fixture(scope="module")
def papers_model(tmp_path_factory, authors_checkpoint):
    folder = tmp_path_factory.mktemp("export") / "gc"
    assert main(["export", str(authors_checkpoint), "--out", str(folder), "--align-corners", "true"]) == 0
    return open_model(str(folder))


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize(("height", "width", "disparity_range"), [(480, 864, 192), (32, 32, 32)])
@pytest.mark.parametrize("name", ["gwcnet-rt", "gwcnet-hd"])
def test_the_shipped_networks_build(rtx, name, precision, height, width, disparity_range):
    model, steps = open_model(name), []
    shapes = model.input_shapes(height, width, disparity_range)
    plan = rtx.build(model.graph(precision), shapes, 1 << 30, lambda step: steps.append(step) is None)
    assert len(plan) > 100_000
    assert steps


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_the_papers_network_builds_at_720p(rtx, papers_model, precision):
    shapes = papers_model.input_shapes(720, 1280, 192)
    assert len(rtx.build(papers_model.graph(precision), shapes, 4 << 30, lambda step: True)) > 10e6
    assert largest_tensor(load(papers_model, precision), shapes) < 2**31


def test_failures_carry_the_builders_reason(rtx):
    model = open_model("gwcnet-rt")
    with pytest.raises(BackendError, match=r"could not parse the graph: .+"):
        rtx.build(b"not a graph", {}, 1 << 30, lambda step: True)
    with pytest.raises(BackendError, match=r"could not build the engine: (?!it gave no reason)"):
        rtx.build(model.graph("fp32"), model.input_shapes(100, 100, 64), 1 << 30, lambda step: True)
    with pytest.raises(BackendError, match="could not build"):
        rtx.build(model.graph("fp32"), model.input_shapes(64, 64, 64), 1 << 30, lambda step: False)


def test_the_papers_graphs_follow_the_rules_and_agree_with_torch(papers_model):
    left, right = (rgb(view) for view in plane(9, 112, 48))
    expected = StereoMatcher(papers_model.path, "torch")(left, right).disparity
    assert (
        np.abs(StereoMatcher(papers_model.path, "openvino", precision="fp32")(left, right).disparity - expected).mean()
        < 0.01
    )
    for precision, gap in (("fp32", 0.01), ("fp16", 0.25)):
        values = run_stepwise(load(papers_model, precision), {"left": left[None], "right": right[None]})
        check_rules(load(papers_model, precision), values)
        assert np.abs(values["disparity"] - expected).mean() < gap
    assert largest_half(values) < 65504
