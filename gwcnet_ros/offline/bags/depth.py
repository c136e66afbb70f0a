"""Copies a bag, and adds what the node would have published for every pair."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from gwcnet_ros.errors import InputError, SettingError
from gwcnet_ros.faults import METRIC
from gwcnet_ros.offline.bags.feed import Feed, Recorded, image_topics, with_known_period
from gwcnet_ros.offline.bags.storage import Bag, Record, check_destination, copy_bag
from gwcnet_ros.offline.prefetch import ahead
from gwcnet_ros.offline.summary import Summary
from gwcnet_ros.settings import MatcherSettings, TopicSettings
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.outputs import OUTPUTS, outputs_for
from gwcnet_ros.streams.stream import Outcome, StereoStream

MAX_STRETCH_BYTES, RECORD_OVERHEAD_BYTES = 32 << 20, 200
# With so many images of each camera and no pair, copying the rest would be in vain.
HOPELESS_IMAGES = 200


class Stretch(NamedTuple):
    """What is written while the next pair is matched."""

    records: list[Record]
    matched: tuple[Recorded, Outcome] | None


class DepthAdder:
    """Refuses all that can be known to be wrong before it loads the model."""

    def __init__(
        self,
        bag: Bag,
        out: Path,
        topics: Collection[str],
        namespace: str,
        camera: TopicSettings,
        model: MatcherSettings,
    ) -> None:
        self._bag, self._out, self._camera = bag, out, with_known_period(bag, camera)
        self._names = {topic: f"{namespace}/{topic}" for topic in topics}
        check_destination(bag, out)
        self._check_topics()
        self._stream = StereoStream(StereoPipeline(StereoMatcher.from_settings(model), camera), self._camera)
        self.expected_pairs = None if camera.max_rate else min(map(bag.count, image_topics(camera)))

    def run(self, advance: Callable[[], object]) -> Summary:
        summary, copied = Summary(), 0
        types = {name: OUTPUTS[topic].type for topic, name in self._names.items()}
        feed = Feed(self._bag, self._stream.inputs, self._camera, lambda fault: summary.note("reading", fault))
        stretches = ahead(self._stretches(feed), self._stream.pipeline.matcher.backend.interrupt)
        with copy_bag(self._bag, self._out, types) as copy, closing(stretches):
            for records, matched in stretches:
                for record in records:
                    copy.copy(record)
                copied += len(records)
                if matched:
                    recorded, outcome = matched
                    written = 0
                    for topic, message in outcome.messages:
                        copy.add(self._names[topic], recorded.time, message)
                        written += 1
                    summary.add(recorded.name, written, len(self._names), outcome.faults)
                    advance()
                if not summary.pairs and min(map(len, feed.stamps.values())) > HOPELESS_IMAGES:
                    break
            self._check_result(summary, copied)
        return summary

    def _stretches(self, feed: Feed) -> Iterator[Stretch]:
        records: list[Record] = []
        size = 0
        for event in feed.events([each.topic for each in self._bag.connections]):
            if isinstance(event, Record):
                records.append(event)
                size += len(event.content) + RECORD_OVERHEAD_BYTES
                if size < MAX_STRETCH_BYTES:
                    continue
                yield Stretch(records, None)
            elif self._stream.admits(event.pair):
                yield Stretch(records, (event, self._stream.process(event.pair, self._names)))
            else:
                continue
            records, size = [], 0
        yield Stretch(records, None)

    def _check_topics(self) -> None:
        camera, offered = self._camera, outputs_for(self._camera)
        for topic, name in self._names.items():
            if topic not in offered:
                raise SettingError(f"There is no output {topic}; choose among {', '.join(offered)}.")
            if name in self._bag.types:
                raise SettingError(f"The bag has {name} already. Give another --namespace, or other --topics.")
        calibrated = camera.calibration_files or (camera.left_camera_info and camera.right_camera_info)
        if not calibrated and any(offered[topic].reads in METRIC for topic in self._names):
            raise InputError(
                "Found no CameraInfo for both cameras. Give --left-camera-info and --right-camera-info, or "
                "--calibration; `--topics disparity_color` needs neither."
            )

    def _check_result(self, summary: Summary, copied: int) -> None:
        if not summary.pairs:
            raise InputError(
                f"No images were paired, so nothing was written. {self._stream.inputs.synchroniser.why_unpaired()}"
            )
        if copied < self._bag.reader.message_count:
            raise InputError(
                f"Only {copied} of the bag's {self._bag.reader.message_count} messages could be read. "
                "Run `ros2 bag reindex` on it, or give its .mcap or .db3 file."
            )
        if not summary.written:
            raise InputError("No pair gave an output, so nothing was written. The reason is above.")
