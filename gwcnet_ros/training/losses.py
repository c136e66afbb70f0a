"""The loss of each network."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.paper import GwcNet
from gwcnet_ros.network.readout import CELL
from gwcnet_ros.training.batches import Batch
from gwcnet_ros.training.samples import UNMATCHABLE

PAPER_HEAD_WEIGHTS = (0.5, 0.5, 0.7, 1.0)
TRUSTED_ERROR = 2.0  # confidence is the chance of being this close, in pixels
THIN_WIDTH, MAX_EMPHASIS = 17, 5
# An estimate is dangerous if it is this share away from all the truth around it.
MARGIN, OUTLINE = 0.12, 9
INVENTION_COST, OVERSIGHT_COST = 12, 1.5
REWARD = 1.9  # for trusting what is right; it offsets those costs, so that confidence stays a probability
# Below this mean grey level a false match costs more, because so many pixels are near the threshold.
DIM_LEVEL, MAX_DIM_CAUTION = 30, 6


class Objective(NamedTuple):
    loss: Callable[[list[Tensor], Batch], Tensor]
    supervised: Callable[[Batch], Tensor]  # the pixels that the loss is a mean over


def objective_for(network: StereoNetwork) -> Objective:
    return Objective(paper_loss, _in_range) if isinstance(network, GwcNet) else Objective(realtime_loss, _known)


def paper_loss(heads: list[Tensor], batch: Batch) -> Tensor:
    """With fewer than four heads, they take the last weights."""
    mask, weights = _in_range(batch), PAPER_HEAD_WEIGHTS[-len(heads) :]
    truth = batch.disparity.where(mask, 0)
    errors = (F.smooth_l1_loss(head.where(mask, 0), truth, reduction="sum") for head in heads)
    total = torch.stack([weight * error for weight, error in zip(weights, errors, strict=True)]).sum()
    return total / mask.sum().clamp(min=1)


def realtime_loss(outputs: list[Tensor], batch: Batch) -> Tensor:
    disparity, trust, logits, level = outputs
    truth, top = batch.disparity.nan_to_num(UNMATCHABLE), batch.disparity_range - CELL
    cell = truth.shape[1] // level.shape[1]
    labelled = (truth >= 0) & (truth <= top + 0.5)
    standing_out = torch.maximum(_thin_foreground(batch.disparity) * batch.seen, batch.emphasis / 255)
    emphasis = 1 + MAX_EMPHASIS * standing_out
    weight = labelled * emphasis.where(batch.seen, 1)
    error = (disparity - truth).abs()

    true_level, cell_weight = _cell_centres(truth.clamp(0, top - 0.01) / cell, cell), _cell_centres(weight, cell)
    log_chance, below = logits.log_softmax(3), true_level.long()
    likelihood = torch.lerp(log_chance.gather(3, below), log_chance.gather(3, below + 1), true_level - below)
    cell_error = cell * (level.unsqueeze(3) - true_level).abs()

    right = (error < TRUSTED_ERROR) & batch.seen & labelled
    caution = (DIM_LEVEL / batch.left.float().mean((1, 2, 3))).square().clamp(1, MAX_DIM_CAUTION).view(-1, 1, 1)
    stakes = (
        emphasis * torch.where(right, REWARD / caution, caution) + _danger(disparity.detach(), batch, emphasis) * ~right
    )
    misjudgement = F.binary_cross_entropy_with_logits(trust, right.float(), stakes, reduction="none")
    return (
        _mean(_robust(error), weight)
        + _mean(0.4 * _robust(cell_error) - 0.7 * likelihood, cell_weight)
        + 0.7 * _mean(misjudgement, _known(batch))
    )


def _danger(disparity: Tensor, batch: Batch, emphasis: Tensor) -> Tensor:
    """The extra cost of trusting an obstacle that is not there, or free space where one is."""
    truth = batch.disparity.where(batch.disparity >= 0, torch.nan)
    nearest = _spread(truth.nan_to_num(torch.inf), OUTLINE)
    farthest = -_spread(-truth.nan_to_num(-torch.inf), 3)
    invented = ((disparity - (1 + MARGIN) * nearest - 1) / 16).clamp(0, 1).sqrt()
    seen_through = disparity < (1 - MARGIN) * farthest - 1
    return INVENTION_COST * invented + OVERSIGHT_COST * emphasis * seen_through


def _in_range(batch: Batch) -> Tensor:
    return (batch.disparity > 0) & (batch.disparity < batch.disparity_range)


def _known(batch: Batch) -> Tensor:
    return ~batch.disparity.isnan()


def _robust(error: Tensor) -> Tensor:
    """Steep near zero, for sub-pixel accuracy; flat far out, so that picking one surface beats averaging two."""
    return 0.8 * (2 * error).log1p()


def _thin_foreground(truth: Tensor) -> Tensor:
    """From 0 to 1: how far a pixel stands out as a pole or a leg. They are few, but a robot must not miss them."""

    def widen(values: Tensor) -> Tensor:
        return F.max_pool1d(values, THIN_WIDTH, 1, THIN_WIDTH // 2)

    # Gaps in sparse labels must not count as background.
    background = widen(-widen(-truth.nan_to_num(torch.inf)))
    return ((truth - background - 2) / 6).nan_to_num(0).clamp(0, 1)


def _spread(values: Tensor, side: int) -> Tensor:
    """The greatest value in a square around each pixel."""
    for _ in range(2):
        values = F.max_pool1d(values, side, 1, side // 2).mT
    return values


def _cell_centres(pixels: Tensor, cell: int) -> Tensor:
    """The middle four of each cell's pixels, on a last axis."""
    middle = (cell // 2 - 1, cell // 2)
    return torch.stack([pixels[:, row::cell, column::cell] for row in middle for column in middle], 3)


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.sum().clamp(min=1)
