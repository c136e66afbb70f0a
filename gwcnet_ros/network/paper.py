"""GwcNet as published (Guo et al., CVPR 2019). Module names are those of the authors' checkpoints."""

from dataclasses import dataclass
from math import prod, sqrt

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gwcnet_ros.errors import SettingError
from gwcnet_ros.input_format import InputFormat
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.blocks import ResidualBlock, conv_bn, conv_bn_relu
from gwcnet_ros.network.volumes import concat_volume, groupwise_volume
from gwcnet_ros.settings import Settings, setting

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CONFIDENCE_RADIUS = 2


@dataclass(frozen=True)
class PaperConfig(Settings):
    groups: int = setting(40, "Groups of the correlation volume; 1 is full correlation, and 0 leaves it out.", low=0)
    concat_channels: int = setting(12, "Channels of each view in the concatenation volume; 0 leaves it out.", low=0)
    hourglasses: int = setting(3, "Stacked hourglasses; 0 is the Base network.", low=0, high=3)
    volume_width: int = setting(32, "Channels of the 3D convolutions.", low=1)
    feature_width: int = setting(32, "Channels of the first 2D layers; the features have ten times as many.", low=1)
    align_corners: bool = setting(False, "How the scores are resized.")
    trained_range: int = setting(192, "With `align_corners`, it fixes how far apart the volume's levels are.", low=16)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.groups and not self.concat_channels:
            raise SettingError("`groups` and `concat_channels` cannot both be 0: the network needs a volume.")
        if self.groups and 10 * self.feature_width % self.groups:
            raise SettingError(f"`groups` must divide the {10 * self.feature_width} feature channels.")


def _stage(inputs: int, outputs: int, blocks: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    rest = (ResidualBlock(outputs, outputs, dilation=dilation) for _ in range(blocks - 1))
    return nn.Sequential(ResidualBlock(inputs, outputs, stride, dilation), *rest)


class FeatureExtraction(nn.Module):
    def __init__(self, width: int, concat_channels: int) -> None:
        super().__init__()
        self.firstconv = nn.Sequential(
            *conv_bn_relu(3, width, stride=2), *conv_bn_relu(width, width), *conv_bn_relu(width, width)
        )
        self.layer1 = _stage(width, width, 3)
        self.layer2 = _stage(width, 2 * width, 16, stride=2)
        self.layer3 = _stage(2 * width, 4 * width, 3)
        self.layer4 = _stage(4 * width, 4 * width, 3, dilation=2)
        if concat_channels:
            self.lastconv = nn.Sequential(
                *conv_bn_relu(10 * width, 4 * width), nn.Conv2d(4 * width, concat_channels, 1, bias=False)
            )

    def forward(self, image: Tensor) -> Tensor:
        second = self.layer2(self.layer1(self.firstconv(image)))
        third = self.layer3(second)
        return torch.cat([second, third, self.layer4(third)], 1)


def _doubling(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ConvTranspose3d(inputs, outputs, 3, 2, 1, output_padding=1, bias=False), nn.BatchNorm3d(outputs)
    )


class Hourglass(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = conv_bn_relu(width, 2 * width, stride=2, dims=3)
        self.conv2 = conv_bn_relu(2 * width, 2 * width, dims=3)
        self.conv3 = conv_bn_relu(2 * width, 4 * width, stride=2, dims=3)
        self.conv4 = conv_bn_relu(4 * width, 4 * width, dims=3)
        self.conv5 = _doubling(4 * width, 2 * width)
        self.conv6 = _doubling(2 * width, width)
        self.redir1 = conv_bn(width, width, 1, dims=3)
        self.redir2 = conv_bn(2 * width, 2 * width, 1, dims=3)

    def forward(self, x: Tensor) -> Tensor:
        half = self.conv2(self.conv1(x))
        quarter = self.conv4(self.conv3(half))
        half = F.relu(self.conv5(quarter) + self.redir2(half))
        return F.relu(self.conv6(half) + self.redir1(x))


def _head(width: int) -> nn.Sequential:
    return nn.Sequential(*conv_bn_relu(width, width, dims=3), nn.Conv3d(width, 1, 3, padding=1, bias=False))


class GwcNet(StereoNetwork):
    # The fill is the colour nearest to a normalised zero, with which the authors pad.
    input_format = InputFormat(channels=3, stride=16, pad_top=True, fill=(124, 116, 104), bytes_per_cell=40)
    config: PaperConfig
    mean: Tensor
    std: Tensor

    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        self.config, width = config, config.volume_width
        self.feature_extraction = FeatureExtraction(config.feature_width, config.concat_channels)
        volume_channels = config.groups + 2 * config.concat_channels
        self.dres0 = nn.Sequential(*conv_bn_relu(volume_channels, width, dims=3), *conv_bn_relu(width, width, dims=3))
        self.dres1 = nn.Sequential(*conv_bn_relu(width, width, dims=3), conv_bn(width, width, dims=3))
        for index in range(config.hourglasses):
            self.add_module(f"dres{index + 2}", Hourglass(width))
        for index in range(config.hourglasses + 1):
            self.add_module(f"classif{index}", _head(width))
        self.register_buffer("mean", 255 * torch.tensor(MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(STD).view(3, 1, 1), persistent=False)
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.Conv3d):
                nn.init.normal_(module.weight, std=sqrt(2 / (prod(module.kernel_size) * module.out_channels)))

    def forward(self, left: Tensor, right: Tensor, disparity_range: int) -> tuple[Tensor, Tensor]:
        state = self._aggregate(self._normalise(left), self._normalise(right), disparity_range)[-1]
        chance, levels = self._distribution(self.get_submodule(f"classif{self.config.hourglasses}")(state))
        disparity = (chance * levels).sum(1, keepdim=True)
        confidence = (chance * ((levels - disparity).abs() <= CONFIDENCE_RADIUS)).sum(1)
        return disparity[:, 0], confidence.clamp(max=1)

    def heads(self, left: Tensor, right: Tensor, disparity_range: int) -> list[Tensor]:
        """The training outputs, before and after each hourglass, from normalised (N, 3, H, W) images."""
        states = self._aggregate(left, right, disparity_range)
        scores = (self.get_submodule(f"classif{index}")(state) for index, state in enumerate(states))
        return [(chance * levels).sum(1) for chance, levels in map(self._distribution, scores)]

    def training_outputs(self, left: Tensor, right: Tensor, disparity_range: int) -> list[Tensor]:
        return self.heads(self._normalise(left), self._normalise(right), disparity_range)

    def _normalise(self, image: Tensor) -> Tensor:
        return (image.to(self.mean.dtype).permute(0, 3, 1, 2) - self.mean) / self.std

    def _aggregate(self, left: Tensor, right: Tensor, disparity_range: int) -> list[Tensor]:
        levels, features = disparity_range // 4, self.feature_extraction
        left, right = features(left), features(right)
        volumes = [groupwise_volume(left, right, levels, self.config.groups)] if self.config.groups else []
        if self.config.concat_channels:
            volumes.append(concat_volume(features.lastconv(left), features.lastconv(right), levels))
        entry = self.dres0(torch.cat(volumes, 1))
        states = [self.dres1(entry) + entry]
        for index in range(self.config.hourglasses):
            states.append(self.get_submodule(f"dres{index + 2}")(states[-1]))
        return states

    def _distribution(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Probabilities (N, D, H, W) at full size, and the disparity that each of the D stands for."""
        size = [4 * side for side in scores.shape[2:]]
        scores = scores.to(torch.promote_types(scores.dtype, torch.float32))
        scores = F.interpolate(scores, size, mode="trilinear", align_corners=self.config.align_corners)[:, 0]
        levels = torch.arange(size[0], dtype=scores.dtype, device=scores.device).view(-1, 1, 1)
        if self.config.align_corners:
            levels = levels * (_aligned_spacing(self.config.trained_range) / _aligned_spacing(size[0]))
        return scores.softmax(1), levels


def _aligned_spacing(disparity_range: int) -> float:
    return (disparity_range - 1) / (disparity_range // 4 - 1)
