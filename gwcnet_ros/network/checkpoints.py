"""Reads and writes checkpoints. They hold tensors and plain values, and loading one runs no code from it."""

import io
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from gwcnet_ros.atomic import write_atomically
from gwcnet_ros.errors import ModelError
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.foreign import load_foreign
from gwcnet_ros.network.variants import ARCHITECTURES, build_network

CHECKPOINT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    network: StereoNetwork  # in eval mode, on the CPU
    history: list[dict[str, Any]] = field(default_factory=list)  # the recipe and last step of each training stage
    run: dict[str, Any] = field(default_factory=dict)  # what resuming needs


def describe(network: StereoNetwork) -> dict[str, Any]:
    architecture = next(name for name, kind in ARCHITECTURES.items() if type(network.config) is kind)
    return {"architecture": architecture, "config": asdict(network.config)}


def save_checkpoint(
    path: Path, network: StereoNetwork, history: list[dict[str, Any]], run: dict[str, Any] | None = None
) -> None:
    content = {"format_version": CHECKPOINT_VERSION, **describe(network), "weights": network.state_dict()}
    stream = io.BytesIO()
    torch.save(content | {"history": history, "run": run or {}}, stream)
    write_atomically(path, stream.getvalue())


def load_checkpoint(path: Path, align_corners: bool | None = None) -> Checkpoint:
    """Opens our own checkpoints, the authors' and OpenStereo's. `align_corners` applies to the last two."""
    if not path.is_file():
        raise ModelError(f"No checkpoint at {path}; check the path.")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises a dozen kinds for damaged files
        raise ModelError(
            f"{path} is damaged, is not a PyTorch checkpoint, or holds Python objects that are unsafe to load. "
            "Copy it again, or save only its state dict."
        ) from error
    try:
        if "format_version" not in content:
            return Checkpoint(load_foreign(content, align_corners))
        if content["format_version"] > CHECKPOINT_VERSION:
            raise ModelError(f"{path} was written by a newer release; upgrade gwcnet_ros.")
        network = build_network(ARCHITECTURES[content["architecture"]](**content["config"]))
        network.load_state_dict(content["weights"])
        return Checkpoint(network.eval(), content["history"], content["run"])
    except (AttributeError, KeyError, RuntimeError, TypeError) as error:
        reason = " ".join(str(error).split())[:200]
        raise ModelError(
            f"{path} does not hold the weights of a GwcNet ({reason}). Check that it is the right file."
        ) from error
