"""From the real-time network's scores to disparity and confidence for every pixel."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gwcnet_ros.network.blocks import as_input_of, conv_bn, conv_bn_relu, separable

CELL = 4
MAX_LOG_ODDS = 15
WINDOW = 5  # levels read around the best one
REACHES = (1, 2, 5)  # cells to the neighbours whose level a cell may adopt
NEIGHBOURS = tuple((y * reach, x * reach) for reach in REACHES for y, x in ((0, 1), (0, -1), (1, 0), (-1, 0)))


class Refiner(nn.Module):
    """Reads each cell's level from the strongest peak alone, since a mean of two peaks floats between surfaces."""

    def __init__(self, guide_channels: int, width: int) -> None:
        super().__init__()
        self.hints = conv_bn(2 * WINDOW + 2 + len(NEIGHBOURS), width, 1)
        self.guide = conv_bn(guide_channels, width, 1)
        self.body = nn.Sequential(conv_bn_relu(width, width), separable(width, dilation=2))
        self.wide = separable(width, dilation=4)
        self.choice = nn.Conv2d(width, len(NEIGHBOURS), 1)
        self.choice.bias = nn.Parameter(torch.full([len(NEIGHBOURS)], -3.5))  # at first, cells keep their own level
        self.offset = nn.Conv2d(width, 1, 1)

    def forward(self, logits: Tensor, similarity: Tensor, below_zero: Tensor, guide: Tensor) -> tuple[Tensor, Tensor]:
        """Takes a row of levels for each cell. Gives the refined level, (N, 1, H, W), and the features behind it."""
        batch, (height, width), levels = guide.shape[0], guide.shape[2:], logits.shape[1]
        # Two reductions are several times faster than ArgMax on a CPU.
        relative = logits - logits.amax(1, keepdim=True).detach()
        ladder = torch.arange(levels, device=logits.device).to(logits.dtype)
        best = ((relative >= 0) * ladder).amax(1)
        # From here on, maps are (K, cells), so that each lies in one piece: joining and summing them is then quick.
        around = torch.arange(-(WINDOW // 2), WINDOW // 2 + 1, dtype=logits.dtype, device=logits.device).view(-1, 1)
        wanted = best + around
        nearest = wanted.clamp(0, levels - 1)
        inside = 1 - (wanted - nearest).abs().clamp(max=1)
        # A flat index exports as Gather, which is several times faster than GatherElements.
        index = nearest.long() + torch.arange(logits.shape[0], device=logits.device) * levels

        odds = relative.exp()
        chance = _take(odds, index) * inside / odds.sum(1)
        peak = chance[1:2] + chance[2:3] + chance[3:4]
        fraction = (chance[3:4] - chance[1:2]) / peak
        level = best + fraction

        gaps = _neighbours(level.view(batch, 1, height, width)) - level
        steps = F.softsign(2 * gaps)
        likeness = _take(similarity, index) * inside + below_zero * (1 - (wanted + 1).abs()).relu()
        hints = torch.cat([likeness, *(hint.detach() for hint in (chance, peak, fraction, steps))])
        hints = as_input_of(self.hints, hints.view(-1, batch, height, width).transpose(0, 1))
        hidden = self.body(F.relu(self.hints(hints) + self.guide(guide)))
        hidden = hidden + self.wide(hidden)
        # Odds against the cell's own level.
        odds = self.choice(hidden).float().clamp(max=MAX_LOG_ODDS).exp().transpose(0, 1).flatten(1)
        level = level + (odds * gaps).sum(0) / (1 + odds.sum(0))
        return level.view(batch, 1, height, width) + self.offset(hidden).float() / CELL, hidden


class CornerUpsampler(nn.Module):
    """Bilinear upsampling with learnt weights, so that a pixel can side with any of its four nearest cells.

    It works on the grid of cell corners, where the 16 pixels around a corner share those four cells.
    """

    def __init__(self, detail_channels: int, width: int, cell: int = CELL) -> None:
        super().__init__()
        self._cell = cell
        self.detail = conv_bn(detail_channels, width, 1)
        self.to_corners = nn.Sequential(
            nn.Conv2d(width, width, 2, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU()
        )
        self.across, self.down, self.trust = (nn.Conv2d(width, cell * cell, 1) for _ in range(3))
        plain_bilinear = ((torch.arange(cell) + 0.5) / cell).logit()
        self.across.bias = nn.Parameter(plain_bilinear.repeat(cell))
        self.down.bias = nn.Parameter(plain_bilinear.repeat_interleave(cell))

    def forward(self, disparity: Tensor, hidden: Tensor, detail: Tensor) -> tuple[Tensor, Tensor]:
        """Disparity and confidence logits, with each corner's 16 pixels as channels."""
        corners = self.to_corners(F.relu(hidden + self.detail(detail)))
        across, down = self.across(corners).sigmoid().float(), self.down(corners).sigmoid().float()
        padded = F.pad(disparity, (1, 1, 1, 1), mode="replicate")
        upper, lower = (_mix(rows[..., :-1], rows[..., 1:], across) for rows in (padded[:, :, :-1], padded[:, :, 1:]))
        return _mix(upper, lower, down), self.trust(corners).float()

    def spread(self, corners: Tensor) -> Tensor:
        """(N, 16, H/4 + 1, W/4 + 1) -> (N, H, W)."""
        (batch, _, rows, columns), cell = corners.shape, self._cell
        pixels = corners.permute(0, 2, 3, 1).reshape(batch, rows, columns, cell, cell).transpose(2, 3)
        return pixels.reshape(batch, rows * cell, columns * cell)[:, cell // 2 : -cell // 2, cell // 2 : -cell // 2]


def _mix(start: Tensor, end: Tensor, share: Tensor) -> Tensor:
    return start + (end - start) * share


def _take(values: Tensor, index: Tensor) -> Tensor:
    return values.flatten().index_select(0, index.flatten()).view(index.shape)


def _neighbours(level: Tensor) -> Tensor:
    reach, (height, width) = max(REACHES), level.shape[2:]
    padded = F.pad(level, (reach,) * 4, mode="replicate")
    maps = (padded.narrow(2, reach + y, height).narrow(3, reach + x, width) for y, x in NEIGHBOURS)
    return torch.cat([each.reshape(1, -1) for each in maps])
