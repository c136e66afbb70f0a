"""`gwcnet-hd`: the real-time network, a second one whose cells are half as wide, and a choice between their answers.

The coarse pass knows the context, which plain surfaces need. The fine one sees thin things and outlines.
"""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.blocks import as_input_of
from gwcnet_ros.network.readout import CELL
from gwcnet_ros.network.realtime import ContrastStem, Hint, RealtimeConfig, RealtimeGwcNet
from gwcnet_ros.settings import setting

FINE_CELL = CELL // 2
PIXELS = FINE_CELL**2  # of a fine cell


@dataclass(frozen=True)
class FineConfig(RealtimeConfig):
    fusion_width: int = setting(16, "Channels of the layers that choose between the two passes.", low=1)


class Fusion(nn.Module):
    """Maps have a fine cell's pixels as their channels."""

    def __init__(self, hidden_channels: int, width: int) -> None:
        super().__init__()
        self.clues, self.context = nn.Conv2d(4 * PIXELS, width, 1), nn.Conv2d(hidden_channels, width, 1)
        self.near, self.far = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, padding=4, dilation=4)
        self.choice, self.doubt = nn.Conv2d(width, PIXELS, 1), nn.Conv2d(width, PIXELS, 1)
        for parameter in (*self.choice.parameters(), *self.doubt.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, coarse: Hint, fine: Hint, hidden: Tensor) -> Hint:
        gap, lead = fine.disparity - coarse.disparity, fine.trust - coarse.trust
        clues = torch.cat([F.softsign(gap), F.softsign(gap / 6).abs(), coarse.trust / 4, fine.trust / 4], 1).detach()
        mixed = F.relu(self.clues(as_input_of(self.clues, clues)) + self.context(hidden))
        mixed = F.relu(self.far(F.relu(self.near(mixed))) + mixed)
        share = (4 * self.choice(mixed).float() + lead.detach()).sigmoid()
        return Hint(coarse.disparity + share * gap, coarse.trust + share * lead + 2 * self.doubt(mixed).float())


class FineGwcNet(StereoNetwork):
    """Training leaves the coarse pass as it is."""

    input_format = replace(RealtimeGwcNet.input_format, bytes_per_cell=7)
    any_range = True
    config: FineConfig

    def __init__(self, config: FineConfig) -> None:
        super().__init__()
        self.config = config
        self.coarse, self.fine = RealtimeGwcNet(config).requires_grad_(False), RealtimeGwcNet(config, FINE_CELL)
        self.fusion = Fusion(config.refine_width, config.fusion_width)

    def forward(self, left: Tensor, right: Tensor, disparity_range: int) -> tuple[Tensor, Tensor]:
        disparity, trust, _, _ = self.training_outputs(left, right, disparity_range)
        return disparity.relu(), trust.sigmoid()

    def training_outputs(self, left: Tensor, right: Tensor, disparity_range: int) -> list[Tensor]:
        coarse = Hint(*map(_by_cell, self.coarse.training_outputs(left, right, disparity_range)[:2]))
        fine = self.fine.estimate(left, right, disparity_range, Hint(*(each[:, :1] for each in coarse)))
        fused = self.fusion(
            coarse, Hint(*(_by_cell(self.fine.upsampler.spread(each)) for each in fine[:2])), fine.hidden
        )
        return [*map(_by_pixel, fused), fine.logits, fine.level[:, 0]]

    def train(self, mode: bool = True) -> "FineGwcNet":
        super().train(mode)
        self.coarse.eval()
        return self

    def grow_from(self, smaller: StereoNetwork) -> bool:
        """The fine pass starts as the real-time network would be on images of twice the size."""
        if not isinstance(smaller, RealtimeGwcNet) or not vars(smaller.config).items() <= vars(self.config).items():
            return False
        weights = smaller.state_dict()
        self.coarse.load_state_dict(weights)
        weights["features.stem.weight"] = _for_original_size(smaller.features.stem)
        for name in weights:
            if name.startswith(("upsampler.across", "upsampler.down", "upsampler.trust")):
                weights[name] = weights[name].unflatten(0, (2, 2, 2, 2)).mean((1, 3)).flatten(0, 1)
        self.fine.load_state_dict(self.fine.state_dict() | weights)
        return True

    def streamline(self) -> None:
        self.coarse.streamline()
        self.fine.streamline()

    def float_layers(self) -> list[nn.Module]:
        return self.coarse.float_layers() + self.fine.float_layers()

    def unquantised_layers(self) -> list[nn.Module]:
        return [*self.coarse.unquantised_layers(), *self.fine.unquantised_layers(), self.fusion.clues]


def _by_cell(pixels: Tensor) -> Tensor:
    """(N, H, W) -> (N, PIXELS, H/2, W/2)."""
    return pixels.unflatten(1, (-1, FINE_CELL)).unflatten(3, (-1, FINE_CELL)).permute(0, 2, 4, 1, 3).flatten(1, 2)


def _by_pixel(cells: Tensor) -> Tensor:
    return cells.unflatten(1, (FINE_CELL, FINE_CELL)).permute(0, 3, 1, 4, 2).flatten(3, 4).flatten(1, 2)


@torch.no_grad()
def _for_original_size(stem: ContrastStem) -> Tensor:
    """The 5x5 weights that do what the stem does after a bicubic doubling."""
    impulses = torch.eye(25).view(25, 1, 5, 5)
    doubled = F.interpolate(F.pad(impulses, (2, 2, 2, 2)), scale_factor=2.0, mode="bicubic")[:, 0, 7:11, 7:11]
    return (stem.weight.flatten(1) @ doubled.flatten(1).T).view(-1, 1, 5, 5) - _mean_shift(stem, doubled)


def _mean_shift(stem: ContrastStem, doubled: Tensor) -> Tensor:
    """Each stem takes its own mean off its weights, and the doubling spreads that unevenly."""
    mean, spread = stem.weight.mean((2, 3), keepdim=True), doubled.sum((1, 2)).view(5, 5)
    return stem.BLINDNESS * mean * (spread - spread.mean())
