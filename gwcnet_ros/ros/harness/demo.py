"""Plays the sample pair through a real node, in its own process, and keeps what a subscriber saw."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from gwcnet_ros.errors import GwcNetError
from gwcnet_ros.evaluation.metrics import Score, score_pair
from gwcnet_ros.evaluation.sample import CalibratedPair, sample_pair
from gwcnet_ros.ros.harness.listener import Listener, float_pixels
from gwcnet_ros.ros.harness.node_process import FIRST_OUTPUT_PATIENCE_SECONDS, running_node
from gwcnet_ros.ros.harness.player import Player
from gwcnet_ros.settings import MatcherSettings
from gwcnet_ros.stereo.colours import colour_disparity
from gwcnet_ros.stereo.files import write_image, write_ply


@dataclass(frozen=True)
class DemoReport:
    rate: float
    latency_seconds: float
    score: Score
    files: list[Path]


def run_demo(settings: MatcherSettings, folder: Path, rate: float, seconds: float) -> DemoReport:
    pair = sample_pair()
    folder.mkdir(parents=True, exist_ok=True)
    with running_node(settings) as trial:
        player, listener = Player(trial.node, pair), Listener(trial.node, ["disparity", "points2"])
        trial.node.create_timer(1 / rate, player.publish)
        trial.spin(FIRST_OUTPUT_PATIENCE_SECONDS, lambda: listener.has_everything)
        listener.forget()
        trial.spin(seconds)
        trial.spin(60, lambda: listener.has_everything and len(listener.arrivals["disparity"]) > 1)
    arrivals = listener.arrivals["disparity"]
    if not listener.has_everything or len(arrivals) < 2:
        raise GwcNetError("The node published too little to measure; its log is above.")
    disparity = float_pixels(listener.latest["disparity"].image)
    valid, shift = disparity >= 0, disparity + np.float32(pair.cameras[0].cx - pair.cameras[1].cx)
    return DemoReport(
        rate=(len(arrivals) - 1) / (arrivals[-1].seconds - arrivals[0].seconds),
        latency_seconds=median(arrival.latency for arrival in arrivals),
        score=score_pair(shift, valid, pair.truth),
        files=_write(folder, pair, shift, valid, float_pixels(listener.latest["points2"])),
    )


def _write(folder: Path, pair: CalibratedPair, shift: np.ndarray, valid: np.ndarray, cloud: np.ndarray) -> list[Path]:
    picture, ply = folder / "disparity.png", folder / "cloud.ply"
    write_image(picture, np.hstack([pair.left, colour_disparity(shift, valid, max(float(shift.max()), 1.0))]))
    points = cloud.reshape(-1, 4)
    write_ply(ply, points[:, :3], points.view(np.uint8)[:, 14:11:-1])
    return [picture, ply]
