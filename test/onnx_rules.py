"""Checks on a graph that only real TensorRT, or real FP16 arithmetic, would otherwise make."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

# Operators that need inputs of one type, and the others that our graphs may use. TensorRT 10.1's parser has them all.
ONE_TYPE = {"Add", "Sub", "Mul", "Div", "Min", "Max", "Clip", "GreaterOrEqual", "LessOrEqual"}
ONE_TYPE |= {"Concat", "Conv", "ConvTranspose", "MatMul", "Range"}
SUPPORTED = ONE_TYPE | {"Abs", "Exp", "Reciprocal", "Relu", "Sigmoid", "Softmax", "Sqrt", "ReduceMax", "ReduceSum"}
SUPPORTED |= {"Cast", "Expand", "Gather", "Pad", "Reshape", "Resize", "Shape", "Slice", "Split", "Transpose"}
SUPPORTED |= {"Squeeze", "Unsqueeze"}


def run_stepwise(model, feed):
    """Every tensor. Each node runs alone, or ONNX Runtime would keep FP16 tensors in FP32 between nodes."""
    values = feed | {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    for node in model.graph.node:
        inputs = {name: values[name] for name in node.input if name}
        declared = [
            helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(v.dtype), v.shape)
            for n, v in inputs.items()
        ]
        graph = helper.make_graph([node], "step", declared, list(map(helper.make_empty_tensor_value_info, node.output)))
        step = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
        outputs = onnxruntime.InferenceSession(step.SerializeToString(), options).run(None, inputs)
        values.update(zip(node.output, outputs, strict=True))
    return values


def check_rules(model, values):
    nodes = model.graph.node
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 18)]
    assert len(nodes) < 1200
    assert model.ByteSize() < 30e6
    assert {node.op_type for node in nodes} <= SUPPORTED
    assert values["disparity"].dtype == values["confidence"].dtype == np.float32
    producers = {name: node for node in nodes for name in node.output}
    for node in nodes:
        types = {values[name].dtype for name in node.input if name}
        assert len(types) == 1 or node.op_type not in ONE_TYPE, node.name
        assert np.dtype("uint8") not in types or node.op_type == "Cast", node.name
        assert np.dtype("float64") not in types, node.name
        before = {producers[name].op_type for name in node.input if name in producers}
        assert not ("Relu" in before and node.op_type in ("Slice", "Split")), node.name
        assert not (
            {"Cast", "ConvTranspose"} <= before | {node.op_type} and node.op_type in ("Cast", "ConvTranspose")
        ), node.name
        if np.dtype("float16") in types:  # nothing counted or summed
            assert node.op_type not in ("Range", "ReduceSum", "Softmax", "Exp"), node.name
            assert node.op_type != "Cast" or values[node.output[0]].dtype.kind == "f", node.name
        if node.op_type == "Cast" and values[node.output[0]].dtype == np.float16:
            assert types != {np.dtype("int64")}, node.name


def largest_half(values):
    return max(float(np.abs(value).max()) for value in values.values() if value.dtype == np.float16)


def largest_tensor(model, shapes):
    """Elements in the largest tensor, found without running anything."""
    from gwcnet_ros.runtime.openvino_backend import openvino

    graph = openvino.Core().read_model(model.SerializeToString())
    graph.reshape(shapes)
    outputs = (output.partial_shape for op in graph.get_ops() for output in op.outputs())
    return max(int(np.prod(list(shape.to_shape()), dtype=np.int64)) for shape in outputs if shape.is_static)


def load(folder, precision):
    return onnx.load_from_string(folder.graph(precision))
