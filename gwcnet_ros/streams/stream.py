"""Camera messages in, output messages out. No thread, no clock and no rclpy."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import NAVIGATION, Fault, FaultKind
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.camera_info import CHANGING
from gwcnet_ros.streams.decoding import decode_image
from gwcnet_ros.streams.inputs import CameraInputs, ImagePair
from gwcnet_ros.streams.messages import Message, header
from gwcnet_ros.streams.outputs import COLOURED, RAW, RECTIFIED, outputs_for
from gwcnet_ros.streams.rate_limit import RateLimit
from gwcnet_ros.streams.synchroniser import NANOSECONDS, stamp_of


@dataclass
class Outcome:
    messages: Iterator[tuple[str, Message]] = field(default_factory=lambda: iter(()))  # each is built when it is taken
    frame: StereoFrame | None = None
    faults: list[Fault] = field(default_factory=list)


class StereoStream:
    def __init__(self, pipeline: StereoPipeline, settings: StreamSettings) -> None:
        self.pipeline, self.settings = pipeline, settings
        self.inputs = CameraInputs(settings)
        self._limit = RateLimit()

    def admits(self, pair: ImagePair) -> bool:
        """Ask once for every pair, in order."""
        return self._limit.admits(stamp_of(pair.left) / NANOSECONDS, self.settings.max_rate)

    def process(self, pair: ImagePair, topics: Collection[str]) -> Outcome:
        """Goes only as far as the topics need. With none, it does the one-off work for this pair's size."""
        outcome = Outcome()
        wanted = {topic: output for topic, output in outputs_for(self.settings).items() if topic in topics}
        try:
            sources = self._sources(pair, {output.reads for output in wanted.values()}, outcome)
        except InputError as error:
            return Outcome(faults=[Fault(FaultKind.UNREADABLE, str(error))])
        if outcome.frame and self.settings.use_color and wanted.keys() & COLOURED:
            outcome.faults += self._colour(outcome.frame, pair.left)
        head = header(stamp_of(pair.left), self.settings.frame_id or pair.left.header.frame_id)
        ready = {topic: output for topic, output in wanted.items() if output.reads in sources}
        outcome.messages = ((topic, output.build(head, sources[output.reads])) for topic, output in ready.items())
        return outcome

    def _sources(self, pair: ImagePair, needs: set[str], outcome: Outcome) -> dict[str, Any]:
        """What each of the needs is built from, unless a fault withholds it."""
        raw = pair.decode()
        rig = self._rig(pair, raw, outcome.faults)
        sources: dict[str, Any] = {RAW: raw}
        if needs <= {RAW, RECTIFIED}:
            views = self.pipeline.rectify(*raw, rig)
            if not needs:
                self.pipeline.prepare(views)
            return sources | ({RECTIFIED: views.left} if rig else {})
        frame = outcome.frame = self.pipeline(*raw, rig, stamp_of(pair.left) / NANOSECONDS)
        if rig and pair.revision != self.inputs.calibrations.revision:  # these images may have outrun their CameraInfo
            outcome.faults.append(CHANGING)
        withheld = {name for fault in (*outcome.faults, *frame.faults) for name in fault.withholds}
        if (needs - withheld) & NAVIGATION:
            _ = frame.navigation  # it has warnings of its own
        outcome.faults += frame.faults
        sources |= dict.fromkeys(needs - withheld - {RAW, RECTIFIED}, frame)
        return sources | ({RECTIFIED: frame.image} if rig else {})

    def _rig(self, pair: ImagePair, raw: tuple[np.ndarray, np.ndarray], faults: list[Fault]) -> StereoRig | None:
        if isinstance(pair.calibrations, Fault):
            faults.append(pair.calibrations)
            return None
        try:
            rig = StereoRig(pair.calibrations, self.settings.rectify, self.settings.baseline)
            rig.readings(*((view.shape[1], view.shape[0]) for view in raw))
            return rig
        except InputError as error:
            faults.append(Fault(FaultKind.NO_CALIBRATION, str(error)))
            return None

    def _colour(self, frame: StereoFrame, left: Any) -> list[Fault]:
        image = self.inputs.colour_at(stamp_of(left))
        if image is None:
            return []
        try:
            if image.header.frame_id != left.header.frame_id:
                raise InputError(
                    f"The colour image is from the frame {image.header.frame_id!r}, not {left.header.frame_id!r}. "
                    "Set `left_color_image` to an image of the left camera."
                )
            frame.take_colours_from(decode_image(image))
        except InputError as error:
            return [Fault(FaultKind.NO_COLOUR, f"Colouring the cloud from the left image instead. {error}")]
        return []
