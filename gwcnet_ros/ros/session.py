"""What runs while the node is active: pairs go from the executor to a worker thread, which matches and publishes."""

import time
from dataclasses import dataclass, field
from statistics import median

from rclpy.node import Node

from gwcnet_ros.errors import InputError
from gwcnet_ros.ros.alignment_watch import AlignmentWatch
from gwcnet_ros.ros.publishers import Publishers
from gwcnet_ros.ros.subscriptions import Subscriptions
from gwcnet_ros.ros.worker import NewestWins
from gwcnet_ros.runtime.base import Backend
from gwcnet_ros.settings import MatcherSettings, NodeSettings
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.intake import ImagePair
from gwcnet_ros.streams.outputs import COLOURED
from gwcnet_ros.streams.stream import Outcome, StereoStream

STOP_PATIENCE_SECONDS = 0.5
SLOW_PAIR_SECONDS = 3.0
LATENCY_FIGURE = "latency (ms)"
IDLE_CHECK_SECONDS = 2.0  # without a subscriber, a pair is looked at this often, to report faults and to warm up


@dataclass
class Tally:
    """What happened since the last report."""

    started: float = field(default_factory=time.monotonic)
    latencies: list[float] = field(default_factory=list)
    errors: dict[str, None] = field(default_factory=dict)
    valid_share: float | None = None


class Session:
    def __init__(self, node: Node, settings: NodeSettings, matcher: StereoMatcher, publishers: Publishers) -> None:
        self._stream, self._outputs = StereoStream(StereoPipeline(matcher, settings), settings), publishers
        self.apply(settings)
        self._tally, self._reported_pairs = Tally(), 0
        self._errors: list[str] = []  # of the latest pair
        self._warnings: list[str] = []
        self._busy_since: float | None = None
        self._awaited_calibration = False
        self._looked_at, self._open = float("-inf"), True
        self._inputs = Subscriptions(
            node, settings, self._stream, lambda pair: self._worker.offer((pair, time.monotonic()))
        )
        self._alignment = AlignmentWatch()
        self._worker: NewestWins[tuple[ImagePair, float]] = NewestWins(self._work)

    @property
    def failure(self) -> Exception | None:
        return self._worker.failure or self._alignment.worker.failure

    def apply(self, settings: NodeSettings) -> None:
        self._settings = self._stream.settings = self._stream.pipeline.settings = settings
        self._stream.pipeline.matcher.settings = MatcherSettings.pick(settings)

    def rematch(self) -> None:
        self._inputs.rematch(
            self._settings.use_color and any(topic in COLOURED for topic in self._outputs.subscribed())
        )

    def close(self) -> bool:
        """Nothing is published afterwards. Returns whether the threads have ended, or one is deep in a slow call."""
        self._open = False
        self._inputs.destroy()
        ended = [worker.stop(STOP_PATIENCE_SECONDS) for worker in (self._worker, self._alignment.worker)]
        return all(ended)

    def status(self) -> tuple[list[str], list[str], dict[str, str]]:
        """Errors, warnings and figures since the last call."""
        tally, self._tally = self._tally, Tally()
        backend = self._stream.pipeline.matcher.backend
        errors = self._inputs.silence() or list(tally.errors | dict.fromkeys(self._errors))
        warnings = [*self._warnings, *self._inputs.losses(), *self._outputs.warnings(), *backend.warnings]
        return errors, warnings + self._delay(backend), self._figures(tally, backend)

    def _figures(self, tally: Tally, backend: Backend) -> dict[str, str]:
        pairs, self._reported_pairs = self._inputs.pair_count - self._reported_pairs, self._inputs.pair_count
        seconds, alignment = self._tally.started - tally.started, self._alignment.latest
        figures = {
            "back end": backend.description,
            "engine build": backend.activity and backend.progress,
            "subscribed outputs": ", ".join(self._outputs.subscribed()) or "none, so no pair is matched",
            "input rate (Hz)": f"{pairs / seconds:.1f}",
            "output rate (Hz)": f"{len(tally.latencies) / seconds:.1f}",
            "skipped pairs": str(self._worker.skipped),
            LATENCY_FIGURE: f"{1e3 * median(tally.latencies):.1f}" if tally.latencies else "",
            "valid pixels (%)": "" if tally.valid_share is None else f"{100 * tally.valid_share:.0f}",
            "vertical offset (px)": f"{alignment.offset:.2f}" if alignment else "",
        }
        return {name: value for name, value in figures.items() if value}

    def _delay(self, backend: Backend) -> list[str]:
        busy_since, activity = self._busy_since, backend.activity
        if activity:
            return [activity]
        if busy_since is None or time.monotonic() - busy_since < SLOW_PAIR_SECONDS:
            return []
        return [f"Waiting for {backend.description}, which is slow with this model and size."]

    def _work(self, item: tuple[ImagePair, float]) -> None:
        now, topics = time.monotonic(), self._outputs.due(self._settings.preview_rate)
        stale = now - self._looked_at >= IDLE_CHECK_SECONDS or item[0].awaits_calibration != self._awaited_calibration
        if not topics and (self._outputs.subscribed() or not stale):
            return
        self._awaited_calibration = item[0].awaits_calibration
        self._busy_since = self._looked_at = now
        try:
            outcome = self._publish(*item, topics) if topics else self._stream.prepare(item[0])
        except InputError as error:
            outcome = Outcome(errors=[str(error)])
        self._errors, self._warnings, self._busy_since = outcome.errors, outcome.warnings, None
        # It is normal for the first pair to overtake its CameraInfo, so that is an error only while it lasts.
        if not self._awaited_calibration:
            self._tally.errors.update(dict.fromkeys(outcome.errors))

    def _publish(self, pair: ImagePair, arrived: float, topics: list[str]) -> Outcome:
        outcome, published = self._stream.process(pair, topics, self._alignment), False
        for topic, message in outcome.messages:
            if self._open:
                self._outputs.publish(topic, message)
                published = True
        if published:
            self._tally.latencies.append(time.monotonic() - arrived)
        if outcome.frame:
            self._tally.valid_share = outcome.frame.valid_share
        return outcome
