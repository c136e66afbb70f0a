"""Checkpoints of the paper's network from the authors' release and from OpenStereo."""

import logging
import re
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F

from gwcnet_ros.network.paper import GwcNet, PaperConfig

_WRAPPER_PREFIX = re.compile(r"^(module\.)?(Backbone\.|DispProcessor\.)?")
# The wrong flag moves a disparity d by about 1.5 - d / 64 px, so small shifts tell best.
PROBE_SHIFTS, PROBE_SIZE = (12, 22), (96, 256)

log = logging.getLogger(__name__)


def load_foreign(content: dict[str, Any], align_corners: bool | None) -> GwcNet:
    stored = content.get("model") or content.get("model_state") or content.get("state_dict") or content
    weights = {_WRAPPER_PREFIX.sub("", key): value for key, value in stored.items()}
    projection = weights.get("feature_extraction.lastconv.2.weight")
    concat_channels = 0 if projection is None else len(projection)
    groups = weights["dres0.0.0.weight"].shape[1] - 2 * concat_channels
    network = GwcNet(PaperConfig(groups, concat_channels)).eval()
    network.load_state_dict(weights)
    if align_corners is None:
        align_corners = detect_align_corners(network)
    network.config = replace(network.config, align_corners=align_corners)
    return network


def detect_align_corners(network: GwcNet) -> bool:
    """The flag under which the network reads pairs of known shift best. These checkpoints do not record it."""
    config, errors = network.config, {}
    for flag in (False, True):
        network.config = replace(config, align_corners=flag)
        errors[flag] = sum(_shift_error(network, shift) for shift in PROBE_SHIFTS) / len(PROBE_SHIFTS)
    network.config = config
    best = errors[True] < errors[False]
    log.info(
        "Using align_corners=%s: known shifts read %.2f px off with it and %.2f px off with the other value. "
        "Set `align_corners` to override.",
        str(best).lower(), errors[best], errors[not best],
    )  # fmt: skip
    if errors[best] > 1:
        log.warning("The checkpoint misreads a plain shifted texture either way; check that it is fully trained.")
    return best


@torch.no_grad()
def _shift_error(network: GwcNet, shift: int) -> float:
    (height, width), seeded = PROBE_SIZE, torch.Generator().manual_seed(0)
    octaves = (torch.rand(1, 3, height // cell, (width + shift) // cell, generator=seeded) for cell in (2, 4, 8))
    resized = [F.interpolate(octave, (height, width + shift), mode="bilinear") for octave in octaves]
    texture = (255 * torch.stack(resized).mean(0)).permute(0, 2, 3, 1)
    disparity, _ = network(texture[:, :, :width], texture[:, :, shift:], network.config.trained_range)
    return abs(disparity[0, 16:-16, 64:-16].median().item() - shift)
