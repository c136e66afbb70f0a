"""`gwcnet-rt`: a group-wise correlation volume at 1/4 size, folded to 1/8 for one small 3D hourglass.

From the fold on, volumes are (N, C, H, W, levels).
A level is 4 pixels of disparity, and a cell is 4x4 pixels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gwcnet_ros.errors import SettingError
from gwcnet_ros.input_format import InputFormat
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.blocks import NormedConv, UpMerge, as_input_of, conv_bn_relu, separable
from gwcnet_ros.network.readout import CELL, CornerUpsampler, Refiner
from gwcnet_ros.network.volumes import groupwise_correlation
from gwcnet_ros.settings import Settings, Spec, setting

MID_GREY = 110.0
UNFOLDED_TOGETHER = 8  # the levels in the shortest range
_WIDTH = Spec(1, "Channels of a layer.", low=1)


@dataclass(frozen=True)
class RealtimeConfig(Settings):
    groups: int = setting(2, "Groups of the correlation volume.", low=1)
    group_channels: int = setting(8, "Channels in each group.", low=1)
    feature_widths: tuple[int, int, int, int] = (8, 32, 48, 64)  # at 1/2, 1/4, 1/8 and 1/16
    volume_widths: tuple[int, int, int] = (16, 32, 48)  # at 1/8, 1/16 and 1/32
    refine_width: int = setting(24, "Channels of the 2D refinement.", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, count in (("feature_widths", 4), ("volume_widths", 3)):
            widths = getattr(self, name)
            if not isinstance(widths, list | tuple) or len(widths) != count:
                raise SettingError(f"`{name}` must be a list of {count} channel counts, not {widths!r}.")
            object.__setattr__(self, name, tuple(_WIDTH.check(name, width) for width in widths))


class Hint(NamedTuple):
    disparity: Tensor
    trust: Tensor  # the logit of confidence


class Estimate(NamedTuple):
    disparity: Tensor  # this and `trust` have each corner's pixels as channels
    trust: Tensor
    logits: Tensor  # of each cell's levels
    level: Tensor
    hidden: Tensor


class ContrastStem(nn.Conv2d):
    """Filters that mostly ignore brightness, then a squash, so that faint texture counts like strong edges.

    It uses no statistic of the whole image, so a crop and the image it came from give the same features.
    """

    BLINDNESS = 0.97  # to brightness

    def __init__(self, outputs: int, cell: int) -> None:
        # A kernel wider than its stride, and even: otherwise fine texture matches only at multiples of the stride.
        kernel, stride, padding = (4, 2, 1) if cell == CELL else (5, 1, 2)
        super().__init__(1, outputs, kernel, stride, padding)

    def forward(self, grey: Tensor) -> Tensor:
        kernel = 0.25 * (self.weight - self.BLINDNESS * self.weight.mean((2, 3), keepdim=True))
        if self.stride == (1, 1):
            return F.softsign(F.conv2d(grey, kernel, self.bias, 1, self.padding))
        # CPUs are slow with one channel, so each two columns become two.
        grey, kernel = (
            each.squeeze(1).unflatten(2, (-1, 2)).permute(0, 3, 1, 2) for each in (grey, F.pad(kernel, (1, 1)))
        )
        return F.softsign(F.conv2d(grey, kernel, self.bias, (2, 1), 1))


class FeaturePyramid(nn.Module):
    def __init__(self, widths: tuple[int, int, int, int], cell: int) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = widths
        self.stem = ContrastStem(half, cell)
        self.to4 = conv_bn_relu(half, quarter, 4, 2)
        self.to8 = nn.Sequential(conv_bn_relu(quarter, eighth, 2, 2), separable(eighth))
        self.to16 = nn.Sequential(conv_bn_relu(eighth, sixteenth, 2, 2), conv_bn_relu(sixteenth, sixteenth))
        self.up8 = UpMerge(sixteenth, eighth, separable(eighth))
        self.up4 = UpMerge(eighth, quarter, separable(quarter))

    def forward(self, grey: Tensor) -> list[Tensor]:
        """Local detail at 1/4, then features with context at 1/4, 1/8 and 1/16."""
        detail = self.to4(as_input_of(self.to4, self.stem(grey)))
        eighth = self.to8(detail)
        sixteenth = self.to16(eighth)
        eighth = self.up8(sixteenth, eighth)
        return [detail, self.up4(eighth, detail), eighth, sixteenth]


class Gate(nn.Module):
    """Scales a volume's channels by what the left image shows at each cell."""

    def __init__(self, image_channels: int, volume_channels: int) -> None:
        super().__init__()
        self.opening = nn.Conv2d(image_channels, volume_channels, 1)

    def forward(self, volume: Tensor, image: Tensor) -> Tensor:
        return volume * self.opening(image).sigmoid().unsqueeze(4)


class Fold(nn.Conv3d):
    """Halves a volume that is (N, H, groups, W, levels). With pairs of levels as channels, nothing has to move."""

    def __init__(self, groups: int, outputs: int) -> None:
        super().__init__(groups, outputs, 2, 2, bias=False)

    def _conv_forward(self, volume: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        pairs = volume.flatten(1, 2).unflatten(3, (-1, 2)).permute(0, 4, 1, 2, 3).to(weight.dtype)
        kernel = weight.permute(0, 4, 2, 1, 3).flatten(2, 3).unsqueeze(4)
        return F.conv3d(pairs, kernel, bias, (2 * self.in_channels, 2, 1))


class FoldedHourglass(nn.Module):
    """Scores every cell and level. The left image gates the volume, so that depth edges follow image edges."""

    def __init__(self, config: RealtimeConfig) -> None:
        super().__init__()
        fine, middle, coarse = config.volume_widths
        self.fold = nn.Sequential(NormedConv(Fold(config.groups, fine), nn.BatchNorm3d(fine)), nn.ReLU(inplace=True))
        self.down16 = nn.Sequential(
            conv_bn_relu(fine, middle, 3, 2, dims=3), conv_bn_relu(middle, middle, (3, 3, 1), dims=3)
        )
        self.down32 = nn.Sequential(conv_bn_relu(middle, coarse, 3, 2, dims=3), conv_bn_relu(coarse, coarse, dims=3))
        blend16 = nn.Sequential(*(conv_bn_relu(middle, middle, kernel, dims=3) for kernel in ((3, 3, 1), (1, 1, 3))))
        self.up16 = UpMerge(coarse, middle, blend16, dims=3)
        self.up8 = UpMerge(middle, fine, conv_bn_relu(fine, fine, (3, 3, 1), dims=3), dims=3)
        self.gate8, self.regate8 = (Gate(config.feature_widths[2], fine) for _ in range(2))
        self.gate16, self.regate16 = (Gate(config.feature_widths[3], middle) for _ in range(2))
        self.unfold = nn.Conv3d(fine, 8, (1, 1, 3), padding=(0, 0, 1))

    def forward(self, volume: Tensor, eighth: Tensor, sixteenth: Tensor) -> Tensor:
        """A row of levels for each cell."""
        fine = self.gate8(self.fold(volume), eighth)
        middle = self.gate16(self.down16(fine), sixteenth)
        middle = self.regate16(self.up16(self.down32(middle), middle), sixteenth)
        scores = self.unfold(self.regate8(self.up8(middle, fine), eighth)).permute(0, 2, 3, 4, 1)
        return scores.unflatten(4, (2, 2, -1)).permute(0, 1, 4, 2, 5, 3, 6).reshape(-1, volume.shape[4])

    def widen_unfold(self) -> None:
        """The same scores, for UNFOLDED_TOGETHER levels in one step: they then move to their cells in long pieces."""
        narrow, steps = self.unfold, UNFOLDED_TOGETHER // 2
        assert narrow.bias is not None
        kernels = torch.stack([F.pad(narrow.weight, (step, steps - 1 - step)) for step in range(steps)])
        self.unfold = nn.Conv3d(narrow.in_channels, 8 * steps, (1, 1, steps + 2), (1, 1, steps), (0, 0, 1))
        self.unfold.weight = nn.Parameter(kernels.unflatten(1, (4, 2)).transpose(0, 1).flatten(0, 2))
        self.unfold.bias = nn.Parameter(narrow.bias.view(4, 1, 2).repeat(1, steps, 1).flatten())


class RealtimeGwcNet(StereoNetwork):
    input_format = InputFormat(channels=1, stride=32, pad_top=False, fill=None, bytes_per_cell=1)
    any_range = True
    config: RealtimeConfig

    def __init__(self, config: RealtimeConfig, cell: int = CELL) -> None:
        """With a smaller `cell` it is a second pass, which takes the first one's answer as a hint."""
        super().__init__()
        self.config, self._cell, quarter = config, cell, config.feature_widths[1]
        self.features = FeaturePyramid(config.feature_widths, cell)
        self.describe = nn.Conv2d(quarter, config.groups * config.group_channels, 1)
        groups = torch.arange(config.groups).repeat_interleave(config.group_channels)
        self.register_buffer("same_group", (groups[:, None] == groups).float(), persistent=False)
        self.hourglass = FoldedHourglass(config)
        self.sharpness = nn.Conv2d(quarter, 1, 1)
        self.refiner = Refiner(quarter, config.refine_width)
        self.upsampler = CornerUpsampler(quarter, config.refine_width, cell)
        if cell != CELL:
            self.heed = nn.Conv2d(quarter, 1, 1)

    def forward(self, left: Tensor, right: Tensor, disparity_range: int) -> tuple[Tensor, Tensor]:
        disparity, trust, *_ = self.estimate(left, right, disparity_range)
        return self.upsampler.spread(disparity.relu()), self.upsampler.spread(trust.sigmoid())

    def training_outputs(self, left: Tensor, right: Tensor, disparity_range: int) -> list[Tensor]:
        """Disparity and confidence logits per pixel; level logits and the refined level per cell."""
        disparity, trust, logits, level, _ = self.estimate(left, right, disparity_range)
        return [self.upsampler.spread(disparity), self.upsampler.spread(trust), logits, level[:, 0]]

    def streamline(self) -> None:
        self.hourglass.widen_unfold()

    def float_layers(self) -> list[nn.Module]:
        return [self.features.stem]

    def unquantised_layers(self) -> list[nn.Module]:
        return [self.hourglass.fold, self.refiner.hints]

    def estimate(self, left: Tensor, right: Tensor, disparity_range: int, hint: Hint | None = None) -> Estimate:
        pyramid = self.features(torch.cat([left.float() - MID_GREY, right.float() - MID_GREY]).permute(0, 3, 1, 2))
        detail, quarter, eighth, sixteenth = map(self._left_half, pyramid)
        volume, below_zero = self._correlate(pyramid[1], disparity_range // self._cell)
        # The raw similarity keeps what is too thin to survive the fold.
        first, *others = volume.flatten(3).chunk(self.config.groups, 2)
        similarity = sum(others, first).reshape(-1, volume.shape[4]).float()
        sharpness = self.sharpness(quarter).sigmoid().float().reshape(-1, 1) * (12 / self.config.groups)
        logits = self.hourglass(volume, eighth, sixteenth).float() + sharpness * similarity
        if hint:
            logits = logits + self._favour(hint, quarter, logits.shape[1])
        level, hidden = self.refiner(logits, similarity, below_zero, quarter)
        disparity, trust = self.upsampler(level * self._cell, hidden, detail)
        return Estimate(disparity, trust, logits.view(volume[:, :, 0].shape), level, hidden)

    def _favour(self, hint: Hint, features: Tensor, levels: int) -> Tensor:
        """For the levels near the hint's: more where it is sure, and where the image has no detail."""
        weight = 5 * (self.heed(features).float() + hint.trust / 2 - 1).sigmoid()
        ladder = torch.arange(levels, device=weight.device).to(weight.dtype)
        distance = (ladder - hint.disparity.reshape(-1, 1) / self._cell).abs()
        return weight.reshape(-1, 1) * (1.5 - distance / 2).clamp(0, 1)

    def _left_half(self, both: Tensor) -> Tensor:
        if self.training:  # or the gradient loses its memory layout, and all that follows is slow
            return both.permute(0, 2, 3, 1)[: both.shape[0] // 2].permute(0, 3, 1, 2)
        # Not a slice: TensorRT 10 has failed to build a convolution and ReLU that are then split.
        return both.index_select(0, torch.arange(both.shape[0] // 2, device=both.device))

    def _correlate(self, features: Tensor, levels: int) -> tuple[Tensor, Tensor]:
        """Cosine similarity in each group; and its sum at level -1, since a fraction is read from both sides."""
        # In FP32, because the squares could overflow FP16.
        descriptors = self.describe(features).float().permute(0, 2, 3, 1)
        flat = descriptors.flatten(0, 2)
        with torch.autocast(features.device.type, enabled=False):
            # As a matrix product, the sum over each group is twice as fast.
            flat = flat / ((flat * flat) @ self.same_group.float() + 1e-4).sqrt()
        grouped = flat.view(*descriptors.shape[:3], self.config.groups, -1)
        left, right = grouped.to(features.dtype).transpose(2, 3).chunk(2)
        flat_left, flat_right = flat.view(descriptors.shape).chunk(2)
        below_zero = F.pad((flat_left[:, :, :-1] * flat_right[:, :, 1:]).sum(3), (0, 1)).flatten()
        return groupwise_correlation(left, right, levels, block=16), below_zero
