"""Rewrites a graph for Arm, where OpenVINO has only scalar reference code for 3D convolutions and for powers.

Volumes are handled channels-last, as OpenVINO stores them, so that the transposes around each layer cancel.
"""

from typing import Any

import numpy as np
import openvino
from openvino import opset13 as ops


def flatten_convolutions(graph: openvino.Model) -> None:
    """3D ones become 2D. It works in place, on a graph of fixed shapes with a batch of one."""
    rewrites = {"Convolution": _convolution, "ConvolutionBackpropData": _transposed}
    for node in graph.get_ordered_ops():
        if node.get_type_name() in rewrites and len(shape := list(node.get_output_shape(0))) == 5:
            volume, kernel = node.input_values()[:2]
            planes = ops.squeeze(ops.transpose(volume, [0, 2, 3, 4, 1]), 0)
            flat = rewrites[node.get_type_name()](planes, kernel, shape[2], node.get_attributes())
            result = ops.reshape(ops.transpose(flat, [0, 2, 3, 1]), [1, *shape[2:], shape[1]], False)
            node.output(0).replace(ops.transpose(result, [0, 4, 1, 2, 3]).output(0))


def keep_divisions(graph: openvino.Model) -> None:
    """OpenVINO would turn them into powers of -1, which on Arm call the C library for each value."""
    for node in graph.get_ops():
        if node.get_type_name() == "Divide":
            node.set_rt_info("", "nonconvertable_divide_0")


def _convolution(planes: Any, kernel: Any, count: int, layer: dict[str, Any]) -> Any:
    """The first axis becomes the batch, and the taps along it become channels."""
    outputs, _, taps, *window = kernel.get_shape()
    strides, before, after, dilations = (layer[name] for name in ("strides", "pads_begin", "pads_end", "dilations"))
    stacked = _stack_taps(planes, count, taps, strides[0], dilations[0], before[0], after[0])
    kernel = ops.reshape(ops.transpose(kernel, [0, 2, 1, 3, 4]), [outputs, -1, *window], False)
    return ops.convolution(stacked, kernel, strides[1:], before[1:], after[1:], dilations[1:])


def _transposed(planes: Any, kernel: Any, count: int, layer: dict[str, Any]) -> Any:
    """The same as a plain convolution, with a mirrored kernel, of the input with zeros between its cells."""
    for axis, stride in enumerate(layer["strides"]):
        shape = list(planes.get_output_shape(0))
        gaps = [0] * 5
        gaps[axis + 1] = stride - 1
        shape[axis] *= stride
        planes = ops.reshape(ops.pad(ops.unsqueeze(planes, axis + 1), [0] * 5, gaps, "constant"), shape, False)
    sides = np.array(kernel.get_shape())[2:]
    mirrored = ops.slice(ops.transpose(kernel, [1, 0, 2, 3, 4]), [-1] * 3, (-sides - 1).tolist(), [-1] * 3, [2, 3, 4])
    before = sides - 1 - layer["pads_begin"]
    after = sides - layer["strides"] - layer["pads_end"] + layer["output_padding"]
    plain = {"strides": [1] * 3, "dilations": [1] * 3, "pads_begin": before.tolist(), "pads_end": after.tolist()}
    return _convolution(planes, mirrored.output(0), count, plain)


def _stack_taps(planes: Any, count: int, taps: int, stride: int, dilation: int, before: int, after: int) -> Any:
    if before or after:
        planes = ops.pad(planes, [before, 0, 0, 0], [after, 0, 0, 0], "constant")
    starts = range(0, taps * dilation, dilation)
    parts = [ops.slice(planes, [start], [start + (count - 1) * stride + 1], [stride], [0]) for start in starts]
    return ops.transpose(ops.concat(parts, 3), [0, 3, 1, 2])
