"""What runs while the node is active: pairs go from the executor to a worker thread, which matches and publishes."""

import time

from rclpy.node import Node

from gwcnet_ros.faults import Fault
from gwcnet_ros.navigation.floor import describe_floor
from gwcnet_ros.rig.correction import describe
from gwcnet_ros.ros.publishers import Publishers
from gwcnet_ros.ros.statistics import Statistics
from gwcnet_ros.ros.subscriptions import Subscriptions
from gwcnet_ros.ros.worker import NewestWins
from gwcnet_ros.settings import MatcherSettings, NodeSettings
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.inputs import ImagePair
from gwcnet_ros.streams.outputs import COLOURED
from gwcnet_ros.streams.stream import Outcome, StereoStream

STOP_PATIENCE_SECONDS = 0.5
SLOW_PAIR_SECONDS = 3.0
IDLE_CHECK_SECONDS = 2.0  # without a subscriber, a pair is looked at this often, to report faults and to warm up
WITHHELD_FIGURE = "withheld"


class Session:
    def __init__(self, node: Node, settings: NodeSettings, matcher: StereoMatcher, publishers: Publishers) -> None:
        self._pipeline = StereoPipeline(matcher, settings)
        self._stream = StereoStream(self._pipeline, settings)
        self._publishers = publishers
        self.apply(settings)
        self._statistics = Statistics()
        self._faults: list[Fault] = []  # of the latest pair
        self._busy_since: float | None = None
        self._awaited_calibration = False
        self._looked_at = float("-inf")
        self._open = True
        self._subscriptions = Subscriptions(node, settings, self._stream.inputs, self._offer)
        self.worker: NewestWins[tuple[ImagePair, float]] = NewestWins(self._work)

    def apply(self, settings: NodeSettings) -> None:
        self._settings = self._stream.settings = self._pipeline.settings = settings
        self._pipeline.matcher.settings = MatcherSettings.pick(settings)

    def rematch(self) -> None:
        wants_cloud = any(topic in COLOURED for topic in self._publishers.subscribed())
        self._subscriptions.rematch(self._settings.use_color and wants_cloud)

    def close(self) -> bool:
        """Nothing is published afterwards. Returns whether the worker has ended, or is deep in a slow call."""
        self._open = False
        self._subscriptions.destroy()
        return self.worker.stop(STOP_PATIENCE_SECONDS)

    def status(self) -> tuple[list[str], list[str], dict[str, str]]:
        """Errors, warnings and figures since the last call."""
        statistics, self._statistics = self._statistics, Statistics()
        backend, tracker = self._pipeline.matcher.backend, self._pipeline.tracker
        alignment = tracker and tracker.alignment
        turn = tracker.correction.measured if tracker else None
        faults = (statistics.errors | {fault.kind: fault for fault in self._faults if fault.is_error}).values()
        warnings = [str(fault) for fault in self._faults if not fault.is_error]
        warnings += [*self._subscriptions.losses(), *self._publishers.warnings(), *backend.warnings, *self._delay()]
        figures = {
            "back end": backend.description,
            "engine build": backend.activity and backend.progress,
            "subscribed outputs": ", ".join(self._publishers.subscribed()) or "none, so no pair is matched",
            WITHHELD_FIGURE: ", ".join(sorted({name for fault in faults for name in fault.withholds})),
            **statistics.figures(),
            "skipped pairs": str(self.worker.skipped),
            "vertical offset (px)": f"{alignment.offset:.2f}" if alignment else "",
            "right camera's turn": "" if turn is None else describe(turn),
        }
        errors = self._subscriptions.silence() or list(map(str, faults))
        return errors, warnings, {name: value for name, value in figures.items() if value}

    def _delay(self) -> list[str]:
        backend, busy_since = self._pipeline.matcher.backend, self._busy_since
        if activity := backend.activity:
            return [activity]
        if busy_since is None or time.monotonic() - busy_since < SLOW_PAIR_SECONDS:
            return []
        return [f"Waiting for {backend.description}, which is slow with this model and size."]

    def _offer(self, pair: ImagePair) -> None:
        self._statistics.pairs += 1
        if self._stream.admits(pair):
            self.worker.offer((pair, time.monotonic()))

    def _work(self, item: tuple[ImagePair, float]) -> None:
        pair, arrived = item
        now = time.monotonic()
        topics = self._publishers.due(self._settings.preview_rate)
        stale = now - self._looked_at >= IDLE_CHECK_SECONDS or pair.awaits_calibration != self._awaited_calibration
        if not topics and (self._publishers.subscribed() or not stale):
            return
        self._awaited_calibration = pair.awaits_calibration
        self._busy_since = self._looked_at = now
        outcome = self._stream.process(pair, topics)
        self._publish(outcome, arrived)
        self._faults = outcome.faults
        self._busy_since = None
        # It is normal for the first pair to overtake its CameraInfo, so that is an error only while it lasts.
        if not pair.awaits_calibration:
            self._statistics.errors.update({fault.kind: fault for fault in outcome.faults if fault.is_error})

    def _publish(self, outcome: Outcome, arrived: float) -> None:
        published = False
        for topic, message in outcome.messages:
            if self._open:
                self._publishers.publish(topic, message)
                published = True
        if published:
            self._statistics.latencies.append(time.monotonic() - arrived)
        if outcome.frame:
            self._statistics.valid_share = outcome.frame.valid_share
            # Once for each report is enough, unless nav/* needs it anyway.
            if not self._statistics.floor and not any("depth" in fault.withholds for fault in outcome.faults):
                self._statistics.floor = describe_floor(outcome.frame.floor)
