"""What runs while the node is active: pairs go from the executor to a worker thread, which matches and publishes."""

import time
from dataclasses import dataclass, field

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher

from gwcnet_ros.errors import InputError
from gwcnet_ros.ros.conversion import to_ros
from gwcnet_ros.ros.inputs import Inputs
from gwcnet_ros.ros.worker import NewestWins
from gwcnet_ros.runtime.backend import Backend
from gwcnet_ros.streams.stream import ImagePair, StereoStream

STOP_PATIENCE_SECONDS = 0.7
SLOW_PAIR_SECONDS = 3.0


@dataclass
class Tally:
    """What happened since the last report."""

    started: float = field(default_factory=time.monotonic)
    latencies: list[float] = field(default_factory=list)
    errors: dict[str, None] = field(default_factory=dict)


class Session:
    def __init__(self, node: Node, stream: StereoStream, publishers: dict[str, Publisher]) -> None:
        self._stream, self._publishers = stream, publishers
        self._tally, self._reported_pairs = Tally(), 0
        self._errors: list[str] = []  # of the latest pair
        self._warnings: list[str] = []
        self._valid: np.ndarray | None = None
        self._busy_since: float | None = None
        self._open = True
        self.worker: NewestWins[tuple[ImagePair, float]] = NewestWins(self._work)
        self._inputs = Inputs(node, stream, lambda pair: self.worker.offer((pair, time.monotonic())))

    def rematch(self) -> None:
        self._inputs.rematch(want_colour=self._stream.settings.use_color and "points2" in self._wanted())

    def close(self) -> bool:
        """Nothing is published afterwards. Returns whether the worker has ended, or is still deep in a slow call."""
        self._open = False
        self._inputs.destroy()
        return self.worker.stop(STOP_PATIENCE_SECONDS)

    def status(self) -> tuple[list[str], list[str], dict[str, str]]:
        """Errors, warnings and figures since the last call."""
        tally, self._tally = self._tally, Tally()
        pairs, self._reported_pairs = self._inputs.pair_count - self._reported_pairs, self._inputs.pair_count
        seconds, backend = self._tally.started - tally.started, self._stream.pipeline.matcher.backend
        figures = {
            "back end": backend.description,
            "input rate (Hz)": f"{pairs / seconds:.1f}",
            "output rate (Hz)": f"{len(tally.latencies) / seconds:.1f}",
            "skipped pairs": str(self.worker.skipped),
            "subscribed outputs": ", ".join(self._wanted()) or "none, so no pair is matched",
        }
        if backend.activity:
            figures["engine build"] = backend.progress
        if tally.latencies and self._valid is not None:
            figures["latency (ms)"] = f"{1e3 * np.median(tally.latencies):.0f}"
            figures["valid pixels (%)"] = f"{100 * self._valid.mean():.0f}"
        errors = self._inputs.silence() or list(tally.errors | dict.fromkeys(self._errors))
        return errors, [*self._warnings, *backend.warnings, *self._delay(backend)], figures

    def _delay(self, backend: Backend) -> list[str]:
        busy_since, activity = self._busy_since, backend.activity
        if activity:
            return [activity]
        if busy_since is None or time.monotonic() - busy_since < SLOW_PAIR_SECONDS:
            return []
        return [f"Waiting for {backend.description}, which is slow with this model and size."]

    def _wanted(self) -> list[str]:
        return [topic for topic, publisher in self._publishers.items() if publisher.get_subscription_count()]

    def _work(self, item: tuple[ImagePair, float]) -> None:
        self._busy_since = time.monotonic()
        try:
            self._errors, self._warnings = self._publish(*item)
        except InputError as error:
            self._errors = [str(error)]
        self._tally.errors.update(dict.fromkeys(self._errors))
        self._busy_since = None

    def _publish(self, pair: ImagePair, arrived: float) -> tuple[list[str], list[str]]:
        self._stream.prepare(pair)
        topics = self._wanted()
        if not topics:
            return [], []
        outcome = self._stream.process(pair, topics)
        for topic, message in outcome.messages:
            if self._open:
                self._publishers[topic].publish(to_ros(message))
        self._valid = outcome.frame.match.valid
        self._tally.latencies.append(time.monotonic() - arrived)
        return outcome.errors, outcome.warnings
