"""Convolution blocks shared by the paper's network and the real-time one."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Size = int | tuple[int, ...]


class NormedConv(nn.Sequential):
    """A convolution and its batch norm. A frozen norm is folded into the kernel, which saves a fifth of a step."""

    def forward(self, x: Tensor) -> Tensor:
        conv: Any = self[0]
        norm: Any = self[1]
        if not self.training or norm.training:
            return norm(conv(x))
        gain = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
        kernel = conv.weight * gain.view(-1, *[1] * (x.ndim - 1))
        return conv._conv_forward(x, kernel, norm.bias - norm.running_mean * gain)


def freeze_norms(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d | nn.BatchNorm3d):
            layer.eval()


def conv_bn(
    inputs: int, outputs: int, kernel: Size = 3, stride: int = 1, *, dims: int = 2, dilation: int = 1, groups: int = 1
) -> nn.Sequential:
    """A convolution and its batch norm, padded so that only the stride changes the size."""
    conv, norm = (nn.Conv2d, nn.BatchNorm2d) if dims == 2 else (nn.Conv3d, nn.BatchNorm3d)
    sides = (kernel,) * dims if isinstance(kernel, int) else kernel
    padding = tuple((side - 1) // 2 * dilation for side in sides)
    layer = conv(inputs, outputs, sides, stride, padding, dilation, groups, bias=False)  # type: ignore[arg-type]
    return NormedConv(layer, norm(outputs))


def conv_bn_relu(
    inputs: int, outputs: int, kernel: Size = 3, stride: int = 1, *, dims: int = 2, dilation: int = 1
) -> nn.Sequential:
    return nn.Sequential(conv_bn(inputs, outputs, kernel, stride, dims=dims, dilation=dilation), nn.ReLU(inplace=True))


class ResidualBlock(nn.Module):
    """The paper's 2D block. It has no ReLU after the sum."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = conv_bn_relu(inputs, outputs, stride=stride, dilation=dilation)
        self.conv2 = conv_bn(outputs, outputs, dilation=dilation)
        reshapes = stride != 1 or inputs != outputs
        self.downsample = conv_bn(inputs, outputs, 1) if reshapes else nn.Identity()
        self._stride = stride

    def forward(self, x: Tensor) -> Tensor:
        # On AVX2, torch 2.13 corrupts the heap in the gradient of a narrow 1x1 convolution with a stride of its own.
        return self.conv2(self.conv1(x)) + self.downsample(x[:, :, :: self._stride, :: self._stride])


def separable(channels: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        conv_bn(channels, channels, dilation=dilation, groups=channels), conv_bn_relu(channels, channels, 1)
    )


class UpMerge(nn.Module):
    """Doubles a coarse map, adds it to a fine one and blends the sum."""

    def __init__(self, coarse: int, fine: int, blend: nn.Module, dims: int = 2) -> None:
        super().__init__()
        self.project, self.blend = conv_bn(coarse, fine, 1, dims=dims), blend

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.blend(fine + F.interpolate(self.project(coarse), scale_factor=2.0))


def as_input_of(layer: nn.Module, x: Tensor) -> Tensor:
    """`x` in the layer's precision and, for training, in the memory layout that is fastest."""
    x = x.to(next(layer.parameters()).dtype)
    if not layer.training:
        return x
    return x.contiguous(memory_format=torch.channels_last if x.ndim == 4 else torch.channels_last_3d)
