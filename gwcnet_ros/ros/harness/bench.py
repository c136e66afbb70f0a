"""Times the node beside the bare matcher. They take turns, frame by frame."""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray

from gwcnet_ros.errors import GwcNetError
from gwcnet_ros.evaluation.sample import CalibratedPair
from gwcnet_ros.memory import keep_freed_memory
from gwcnet_ros.ros.harness.listener import Listener
from gwcnet_ros.ros.harness.node_process import FIRST_OUTPUT_PATIENCE_SECONDS, NodeProcess, running_node
from gwcnet_ros.ros.harness.player import Player
from gwcnet_ros.ros.session import WITHHELD_FIGURE
from gwcnet_ros.ros.statistics import LATENCY_FIGURE
from gwcnet_ros.stereo.matcher import StereoMatcher

TOPICS = ("disparity", "depth/image_rect", "points2")
PERIOD_SECONDS, REST_SECONDS, FRAME_PATIENCE_SECONDS = 0.1, 0.01, 60


@dataclass(frozen=True)
class NodeTiming:
    """Medians, in seconds."""

    matcher: float
    node: float  # from its second image callback to its last publish
    delivery: float  # from the camera's stamp to the last output's arrival
    first_frame: float  # from starting the process
    resident_bytes: int  # at the peak


def time_node(matcher: StereoMatcher, pair: CalibratedPair, frames: int) -> NodeTiming:
    """The node gets the matcher's settings."""
    keep_freed_memory()  # as the node does, or the bare matcher would be at a disadvantage
    matcher(pair.left, pair.right)
    started = time.monotonic()
    with running_node(matcher.settings) as trial:
        player, listener, diagnostics = (
            Player(trial.node, pair),
            Listener(trial.node, TOPICS),
            _DiagnosticsListener(trial),
        )
        camera = trial.node.create_timer(PERIOD_SECONDS, player.publish)
        trial.spin(FIRST_OUTPUT_PATIENCE_SECONDS, lambda: listener.has_everything or diagnostics.withholds)
        first_frame = time.monotonic() - started
        camera.cancel()
        trial.spin(1.5)  # until the start is out of the node's figures
        diagnostics.latencies.clear()
        bare: list[float] = []
        deliveries: list[float] = []
        while len(bare) < frames or not diagnostics.latencies:
            due = time.monotonic() + PERIOD_SECONDS
            deliveries.append(_deliver(trial, player, listener, diagnostics))
            time.sleep(REST_SECONDS)
            start = time.perf_counter()
            matcher(pair.left, pair.right)
            bare.append(time.perf_counter() - start)
            trial.spin(max(due - time.monotonic(), REST_SECONDS))
        (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{trial.process.pid}/status").read_text())
    return NodeTiming(
        median(bare), median(diagnostics.latencies), median(deliveries), first_frame, 1024 * int(kilobytes)
    )


class _DiagnosticsListener:
    def __init__(self, trial: NodeProcess) -> None:
        self.latencies: list[float] = []
        self.withholds = False  # the node matches, and publishes nothing
        trial.node.create_subscription(DiagnosticArray, "/diagnostics", self._receive, 10)

    def _receive(self, report: DiagnosticArray) -> None:
        figures = {figure.key: figure.value for figure in report.status[0].values}
        if LATENCY_FIGURE in figures:
            self.latencies.append(float(figures[LATENCY_FIGURE]) / 1e3)
        self.withholds = "depth" in figures.get(WITHHELD_FIGURE, "").split(", ")


def _deliver(trial: NodeProcess, player: Player, listener: Listener, diagnostics: _DiagnosticsListener) -> float:
    listener.forget()
    player.publish()
    trial.spin(FRAME_PATIENCE_SECONDS, lambda: listener.has_everything or diagnostics.withholds)
    if not listener.has_everything:
        raise GwcNetError("The node published too little to measure; its log is above.")
    return max(arrivals[-1].latency for arrivals in listener.arrivals.values())
