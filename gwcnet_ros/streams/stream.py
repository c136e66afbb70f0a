"""Camera messages in, output messages out. No thread, no clock and no rclpy."""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.rig.calibration import Calibration
from gwcnet_ros.rig.calibration_files import configured_calibrations
from gwcnet_ros.rig.geometry import StereoRig
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.camera_info import CHANGING, CalibrationTracker
from gwcnet_ros.streams.decoding import decode_image, decode_side_by_side
from gwcnet_ros.streams.messages import Message, header
from gwcnet_ros.streams.outputs import COLOURED, RAW, RECTIFIED, outputs_for
from gwcnet_ros.streams.synchroniser import NANOSECONDS, Side, Synchroniser, stamp_of

# Colour images wait while their pair is matched.
COLOUR_HISTORY = 15


class ImagePair(NamedTuple):
    """Two image messages, and the calibrations that were current when they arrived, or why there were none."""

    left: Any
    right: Any | None  # None if `left` holds both views side by side
    calibrations: tuple[Calibration, Calibration] | Fault
    revision: int  # of the calibrations

    @property
    def awaits_calibration(self) -> bool:
        return isinstance(self.calibrations, Fault)

    def decode(self) -> tuple[np.ndarray, np.ndarray]:
        if self.right is None:
            return decode_side_by_side(self.left)
        return decode_image(self.left), decode_image(self.right)


@dataclass
class Outcome:
    messages: Iterator[tuple[str, Message]] = field(default_factory=lambda: iter(()))  # each is built when it is taken
    frame: StereoFrame | None = None
    faults: list[Fault] = field(default_factory=list)


class StereoStream:
    """Reads messages by attribute, whichever library made them. One thread may add while another processes."""

    def __init__(self, pipeline: StereoPipeline, settings: StreamSettings) -> None:
        self.pipeline, self.settings = pipeline, settings
        self.synchroniser = Synchroniser(
            settings.approximate_sync, settings.approximate_sync_tolerance_seconds, settings.queue_size
        )
        self.calibrations = CalibrationTracker(configured_calibrations(settings))
        self._colours: deque[Any] = deque(maxlen=COLOUR_HISTORY)

    def add_colour(self, image: Any) -> None:
        self._colours.append(image)

    def add_image(self, side: Side, image: Any) -> ImagePair | None:
        """A side-by-side frame counts as the left image, and is a pair by itself."""
        pair = (image, None) if self.settings.side_by_side else self.synchroniser.add(side, image)
        if pair is None:
            return None
        left, right = pair
        return ImagePair(left, right, self.calibrations.for_pair(stamp_of(left)), self.calibrations.revision)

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
        rig = self._rig(pair, raw[0], outcome.faults)
        sources: dict[str, Any] = {RAW: raw}
        if needs <= {RAW, RECTIFIED}:
            views = self.pipeline.arrange(*raw, rig)
            if not needs:
                self.pipeline.matcher.prepare(*views.left.shape[:2])
            return sources | ({RECTIFIED: views.left} if rig else {})
        frame = outcome.frame = self.pipeline(*raw, rig, stamp_of(pair.left) / NANOSECONDS)
        if rig and pair.revision != self.calibrations.revision:  # these images may have outrun their CameraInfo
            outcome.faults.append(CHANGING)
        outcome.faults += frame.faults
        withheld = {name for fault in outcome.faults for name in fault.withholds}
        sources |= dict.fromkeys(needs - withheld - {RAW, RECTIFIED}, frame)
        return sources | ({RECTIFIED: frame.image} if rig else {})

    def _rig(self, pair: ImagePair, left: np.ndarray, faults: list[Fault]) -> StereoRig | None:
        if isinstance(pair.calibrations, Fault):
            faults.append(pair.calibrations)
            return None
        try:
            rig = StereoRig.from_calibrations(*pair.calibrations, self.settings.baseline, self.settings.rectify)
            return rig.fitted_to(left.shape[1], left.shape[0])
        except InputError as error:
            faults.append(Fault(FaultKind.NO_CALIBRATION, str(error)))
            return None

    def _colour(self, frame: StereoFrame, left: Any) -> list[Fault]:
        image = next((image for image in reversed(list(self._colours)) if stamp_of(image) == stamp_of(left)), None)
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
