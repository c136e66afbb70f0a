"""Cost volumes, built from operators that export to a small ONNX graph of any size."""

import torch
import torch.nn.functional as F
from torch import Tensor


def groupwise_correlation(left: Tensor, right: Tensor, levels: int, block: int) -> Tensor:
    """Dot products of left(x) and right(x - d), zero where x < d: (N, G, H, W, C) twice -> (N, G, H, W, levels).

    Each block of left columns is multiplied with only the right columns in its reach, so the cost is linear
    in the width.
    """
    batch, groups, height, width, channels = left.shape
    blocks, steps = (width + block - 1) // block, (levels + block - 1) // block + 1
    spare, reach = blocks * block - width, steps * block
    left = F.pad(left, (0, 0, 0, spare)).reshape(-1, block, channels)
    mirrored = F.pad(right.flip(3), (0, 0, spare, reach - block)).reshape(batch * groups * height, -1, block * channels)
    in_reach = blocks - 1 - _count(blocks, left)[:, None] + _count(steps, left)
    windows = mirrored.index_select(1, in_reach.flatten()).reshape(-1, reach, channels)
    products = left @ windows.transpose(1, 2)
    # Each row's band starts one column earlier than the last one's; rows one shorter line them up.
    sheared = products.flatten(1).narrow(1, block - 1, block * (reach - 1))
    return sheared.reshape(batch, groups, height, blocks * block, reach - 1).narrow(4, 0, levels).narrow(3, 0, width)


def groupwise_volume(left: Tensor, right: Tensor, levels: int, groups: int) -> Tensor:
    """The paper's volume of group means: (N, C, H, W) twice -> (N, groups, levels, H, W)."""
    left, right = (features.unflatten(1, (groups, -1)).permute(0, 1, 3, 4, 2) for features in (left, right))
    # Scaling first keeps the sums within FP16's range.
    return groupwise_correlation(left / left.shape[4], right, levels, block=4).permute(0, 1, 4, 2, 3)


def concat_volume(left: Tensor, right: Tensor, levels: int) -> Tensor:
    """left(x) above right(x - d), both zero where x < d: (N, C, H, W) twice -> (N, 2C, levels, H, W)."""
    width = left.shape[3]
    source = _count(width, left) - _count(levels, left)[:, None]
    shifted = F.pad(right, (levels, 0)).index_select(3, (source + levels).flatten()).unflatten(3, (levels, width))
    masked = left.unsqueeze(3) * (source >= 0).to(left.dtype)
    return torch.cat([masked, shifted], 1).transpose(2, 3)


def _count(length: int, like: Tensor) -> Tensor:
    return torch.arange(length, device=like.device)
