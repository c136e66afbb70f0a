"""Writes a model folder: weights, ONNX graphs and model.json."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gwcnet_ros.atomic import check_unused, drafting_folder
from gwcnet_ros.errors import ModelError
from gwcnet_ros.export.graphs import quantise, run_graph, trace
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.checkpoints import Checkpoint, describe, load_checkpoint, save_checkpoint
from gwcnet_ros.runtime.model import MANIFEST_NAME, MODEL_VERSION, WEIGHTS_NAME, graph_name, open_model, sha256
from gwcnet_ros.runtime.selftest import score_outputs, synthetic_pair
from gwcnet_ros.settings import ExportSettings
from gwcnet_ros.training.samples import Sample
from gwcnet_ros.training.scenes import unseen_scenes

SCENE_SIZE = (160, 384)
MAX_ONNX_GAP = 0.01  # mean pixels between torch and the FP32 graph
# An INT8 graph whose bad-2 is above FP32's by this factor and these points is left out.
MAX_INT8_FACTOR, MAX_INT8_POINTS = 1.1, 0.5

log = logging.getLogger(__name__)


def export_model(source: str, folder: Path, settings: ExportSettings) -> None:
    """The folder appears whole or not at all."""
    check_unused(folder)
    checkpoint = load_checkpoint(open_model(source).weights, settings.forced_align_corners)
    with drafting_folder(folder) as draft:
        draft.mkdir()
        _write(checkpoint, draft, settings)


def _write(checkpoint: Checkpoint, folder: Path, settings: ExportSettings) -> None:
    network = checkpoint.network
    disparity_range = network.input_format.round_up(settings.disparity_range)
    fixed_range = None if network.any_range else disparity_range
    trial = Trial(network, disparity_range)

    log.info("Tracing the FP32 graph")
    graphs = {"fp32": trace(network, fixed_range)}
    self_test = trial.check_against_torch(graphs["fp32"])
    log.info("Tracing the FP16 graph")
    graphs["fp16"] = trace(network, fixed_range, half=True)
    log.info("Calibrating the INT8 graph on procedural scenes")
    graphs["int8"] = quantise(graphs["fp32"], network, trial.calibration_feeds())
    bad2 = {precision: trial.bad2(graphs[precision]) for precision in ("fp32", "int8")}
    if not bad2["int8"] <= MAX_INT8_FACTOR * bad2["fp32"] + MAX_INT8_POINTS:
        log.warning("INT8 raises bad-2 from %.1f%% to %.1f%%, so it is left out; CPUs will run FP32.", *bad2.values())
        del graphs["int8"], bad2["int8"]

    save_checkpoint(folder / WEIGHTS_NAME, network, checkpoint.history)
    for precision, graph in graphs.items():
        (folder / graph_name(precision)).write_bytes(graph.SerializeToString())
    manifest = {
        "format_version": MODEL_VERSION,
        "network": describe(network),
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "input": asdict(network.input_format),
        "disparity_range": fixed_range,
        "licence": settings.licence,
        "training": checkpoint.history,
        "scores": {"bad-2 on procedural scenes": bad2},
        "self_test": self_test,
        "sha256": {path.name: sha256(path.read_bytes()) for path in sorted(folder.iterdir())},
    }
    (folder / MANIFEST_NAME).write_text(json.dumps(manifest, indent=2) + "\n")


class Trial:
    """The inputs on which export calibrates and checks its graphs."""

    def __init__(self, network: StereoNetwork, disparity_range: int) -> None:
        self._network, self._range = network, disparity_range
        # The paper's network is 500 times the work of the real-time one.
        count = 48 if network.any_range else 3
        samples = unseen_scenes(2 * count, *SCENE_SIZE, min(disparity_range, 96))
        self._calibration: list[Sample] = samples[:count]
        self._scoring: list[Sample] = samples[count:]

    def calibration_feeds(self) -> list[dict[str, np.ndarray]]:
        return [self._feed(sample.left, sample.right) for sample in self._calibration]

    def bad2(self, graph: Any) -> float:
        outputs = run_graph(graph, [self._feed(sample.left, sample.right) for sample in self._scoring])
        pairs = zip(outputs, self._scoring, strict=True)
        bad = [~(np.abs(disparity - sample.disparity) <= 2)[sample.seen] for (disparity, _), sample in pairs]
        return round(100 * float(np.concatenate(bad).mean()), 2)

    def check_against_torch(self, graph: Any) -> dict[str, float]:
        """Returns FP32's self-test score. The size is not the traced one."""
        left, right, truth = synthetic_pair(*SCENE_SIZE, self._range)
        feed = self._feed(left, right)
        ((disparity, confidence),) = run_graph(graph, [feed])
        with torch.inference_mode():
            expected, _ = self._network(torch.from_numpy(feed["left"]), torch.from_numpy(feed["right"]), self._range)
        gap = float(np.abs(disparity - expected[0].numpy()).mean())
        if not gap <= MAX_ONNX_GAP:
            raise ModelError(
                f"The ONNX graph is {gap:.3g} px from torch. Check the checkpoint for NaN weights, or update torch."
            )
        return asdict(score_outputs(disparity, confidence, truth))

    def _feed(self, left: np.ndarray, right: np.ndarray) -> dict[str, np.ndarray]:
        channels = self._network.input_format.channels
        feed = {name: grey[None, ..., None].repeat(channels, 3) for name, grey in (("left", left), ("right", right))}
        return feed | {"range": np.zeros(self._range, np.float32)} if self._network.any_range else feed
