"""A network as ONNX graphs, in each precision."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.inference import for_inference
from gwcnet_ros.runtime.privacy import block_analytics

block_analytics()

import nncf  # noqa: E402
import onnxruntime  # noqa: E402

OPSET = 18
# Only convolutions gain from 8 bits. Whatever carries disparities or probabilities must not lose them.
FLOAT_OPERATORS = [
    "MatMul",
    "Softmax",
    "ReduceSum",
    "ReduceMax",
    "ReduceMean",
    "Div",
    "Sub",
    "Pow",
    "Sqrt",
    "Reciprocal",
]
FLOAT_OPERATORS += ["GreaterOrEqual", "LessOrEqual", "Mul", "Add", "Resize"]


class _Graph(nn.Module):
    """Takes the range as the length of a third input, unless it is fixed."""

    def __init__(self, network: StereoNetwork, fixed_range: int | None) -> None:
        super().__init__()
        self.network, self._fixed_range = network, fixed_range

    def forward(self, left: Tensor, right: Tensor, *levels: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(left, right, self._fixed_range or levels[0].shape[0])


def trace(network: StereoNetwork, fixed_range: int | None, half: bool = False) -> onnx.ModelProto:
    """A graph for every image size."""
    network, stride = for_inference(network, half), network.input_format.stride
    height, width, levels = (stride * torch.export.Dim(name, min=1, max=4096) for name in ("rows", "columns", "levels"))
    image = torch.zeros(1, 5 * stride, 11 * stride, network.input_format.channels, dtype=torch.uint8)
    inputs, shapes = (image, image.clone()), ({1: height, 2: width}, {1: height, 2: width})
    with _quiet():
        program = torch.onnx.export(
            _Graph(network, fixed_range).eval(),
            inputs if fixed_range else (*inputs, torch.zeros(7 * stride)),
            dynamic_shapes=shapes if fixed_range else (*shapes, ({0: levels},)),
            input_names=["left", "right"] if fixed_range else ["left", "right", "range"],
            output_names=["disparity", "confidence"],
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    body: Any = graph.graph
    # The exporter's notes hold stack traces, with the paths of the machine that it ran on.
    for part in (graph, body, *body.node, *body.input, *body.output, *body.initializer):
        part.ClearField("metadata_props")
    body.ClearField("value_info")
    _measure_after_casts(body)
    return graph


def _measure_after_casts(body: Any) -> None:
    """TensorRT lets a uint8 tensor feed nothing but a Cast."""
    casts = {node.input[0]: node for node in body.node if node.op_type == "Cast" and node.input[0] in ("left", "right")}
    for node in body.node:
        if node.op_type == "Shape" and node.input[0] in casts:
            node.input[0] = casts[node.input[0]].output[0]
    ordered = [copy.deepcopy(node) for node in sorted(body.node, key=lambda node: node not in casts.values())]
    body.ClearField("node")
    body.node.extend(ordered)


def quantise(graph: onnx.ModelProto, network: StereoNetwork, feeds: list[dict[str, np.ndarray]]) -> onnx.ModelProto:
    """The FP32 graph with INT8 convolutions, calibrated on `feeds`."""
    kept = {
        id(weight) for layer in network.float_layers() + network.unquantised_layers() for weight in layer.parameters()
    }
    allowed = {f"network.{name}" for name, weight in network.named_parameters() if id(weight) not in kept}
    in_float = [node.name for node in graph.graph.node if node.op_type == "Conv" and node.input[1] not in allowed]
    with _quiet():
        return nncf.quantize(
            _with_sliced_halves(graph),
            nncf.Dataset(feeds),
            subset_size=len(feeds),
            preset=nncf.QuantizationPreset.MIXED,
            ignored_scope=nncf.IgnoredScope(names=in_float, types=FLOAT_OPERATORS, validate=False),
            # 7-bit weights: without VNNI, sums of two 8-bit products saturate.
            advanced_parameters=nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE),
        )


def _with_sliced_halves(graph: onnx.ModelProto) -> onnx.ModelProto:
    """Features of the left view are gathered, for TensorRT's sake. OpenVINO would reorder them twice for that."""
    graph = copy.deepcopy(graph)
    features = {node.output[0] for node in graph.graph.node if node.op_type == "Relu"}
    bounds = [onnx.numpy_helper.from_array(np.array([value]), f"half_{value}") for value in (0, 1)]
    halves = [node for node in graph.graph.node if node.op_type == "Gather" and node.input[0] in features]
    for node in halves:
        node.op_type = "Slice"
        node.ClearField("attribute")
        node.input[1:] = [bound.name for bound in bounds]
    graph.graph.initializer.extend(bounds if halves else [])
    return graph


def run_graph(graph: onnx.ModelProto, feeds: list[dict[str, np.ndarray]]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Disparity and confidence for each feed, from ONNX Runtime."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return [(disparity[0], confidence[0]) for disparity, confidence in (session.run(None, feed) for feed in feeds)]


@contextmanager
def _quiet() -> Iterator[None]:
    """Both libraries narrate their internals, which users can do nothing about."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)
