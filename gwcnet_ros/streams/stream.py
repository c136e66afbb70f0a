"""Camera messages in, output messages out. No thread, no clock and no rclpy."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.stereo.alignment import Alignment, measure_alignment
from gwcnet_ros.stereo.calibration import Calibration
from gwcnet_ros.stereo.calibration_files import read_calibrations
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.pipeline import StereoFrame, StereoPipeline
from gwcnet_ros.stereo.rectification import Rectifier
from gwcnet_ros.stereo.rig import StereoRig
from gwcnet_ros.stereo.views import Views
from gwcnet_ros.streams.calibrations import CalibrationTracker
from gwcnet_ros.streams.decoding import decode_image, decode_side_by_side
from gwcnet_ros.streams.messages import Message, header
from gwcnet_ros.streams.outputs import COLOURED, Stage, outputs_for
from gwcnet_ros.streams.pairing import Pairer, Side, stamp_of

# Colour images wait while their pair is matched.
COLOUR_HISTORY = 15

Judge = Callable[[Views], Alignment | None]


class ImagePair(NamedTuple):
    """Two image messages, and the calibrations that were current when they arrived, or why there were none."""

    left: Any
    right: Any | None  # None if `left` holds both views side by side
    calibrations: tuple[Calibration, Calibration] | str
    revision: int  # of the calibrations


@dataclass
class Outcome:
    messages: Iterator[tuple[str, Message]] = field(default_factory=lambda: iter(()))  # each is built when it is taken
    frame: StereoFrame | None = None
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class StereoStream:
    """Reads messages by attribute, whichever library made them. One thread may add while another processes."""

    def __init__(self, pipeline: StereoPipeline, settings: StreamSettings) -> None:
        self.pipeline, self.settings = pipeline, settings
        self.pairer = Pairer(
            settings.approximate_sync, settings.approximate_sync_tolerance_seconds, settings.queue_size
        )
        files = (settings.left_calibration, settings.right_calibration)
        self.calibrations = CalibrationTracker(read_calibrations(*files) if files[0] else None)
        self._colours: deque[Any] = deque(maxlen=COLOUR_HISTORY)
        self._rectifier = lru_cache(maxsize=2)(Rectifier)

    def add_colour(self, image: Any) -> None:
        self._colours.append(image)

    def add_image(self, side: Side, image: Any) -> ImagePair | None:
        """A side-by-side frame counts as the left image, and is a pair by itself."""
        pair = (image, None) if self.settings.side_by_side else self.pairer.add(side, image)
        if pair is None:
            return None
        left, right = pair
        return ImagePair(left, right, self.calibrations.for_pair(stamp_of(left)), self.calibrations.revision)

    def prepare(self, pair: ImagePair) -> Outcome:
        """Does the one-off work for this pair's size, and checks its calibration."""
        outcome = Outcome()
        views = self.pipeline.arrange(self._calibrated(self._decode(pair), pair, outcome))
        self.pipeline.matcher.prepare(*views.left.shape[:2])
        return outcome

    def process(self, pair: ImagePair, topics: Collection[str], judge: Judge = measure_alignment) -> Outcome:
        """Goes only as far as the topics need. Raises InputError for unusable images; other faults withhold outputs."""
        outcome, settings = Outcome(), self.settings
        wanted = {topic: output for topic, output in outputs_for(settings).items() if topic in topics}
        raw = self._decode(pair)
        views = self._calibrated(raw, pair, outcome)
        reached: dict[Stage, Any] = {Stage.DECODED: raw}
        if views.rig:
            reached[Stage.RECTIFIED] = (views.left, views.right)
        if any(output.stage >= Stage.MATCHED for output in wanted.values()):
            stages = self._match(views, judge, outcome)
            if pair.revision != self.calibrations.revision:  # these images may have outrun their CameraInfo
                stages = [Stage.MATCHED]
            reached |= dict.fromkeys(stages, outcome.frame)
        if outcome.frame and settings.use_color and wanted.keys() & COLOURED:
            self._colour(outcome.frame, stamp_of(pair.left), outcome)
        head = header(stamp_of(pair.left), settings.frame_id or pair.left.header.frame_id)
        ready = {topic: output for topic, output in wanted.items() if output.stage in reached}
        outcome.messages = ((topic, output.build(head, reached[output.stage])) for topic, output in ready.items())
        return outcome

    def _decode(self, pair: ImagePair) -> tuple[np.ndarray, np.ndarray]:
        return (
            decode_side_by_side(pair.left)
            if pair.right is None
            else (decode_image(pair.left), decode_image(pair.right))
        )

    def _calibrated(self, raw: tuple[np.ndarray, np.ndarray], pair: ImagePair, outcome: Outcome) -> Views:
        """Rectified views with their rig or, if the calibration is unusable, the images as they came."""
        left, right = checked_pair(*raw)
        size = left.shape[1], left.shape[0]
        try:
            if isinstance(pair.calibrations, str):
                raise InputError(pair.calibrations)
            first, second = pair.calibrations
            rig = StereoRig.from_cameras(first.rectified, second.rectified, self.settings.baseline).fitted_to(*size)
            views = Views(left, right, rig)
            if self.settings.rectify:
                views = views.rectified(self._rectifier(first, *size), self._rectifier(second, *size))
        except InputError as error:
            outcome.errors.append(str(error))
            return Views(left, right, None)
        outcome.warnings += rig.warnings
        return views

    def _match(self, views: Views, judge: Judge, outcome: Outcome) -> list[Stage]:
        """Returns the stages that the frame is good for."""
        views = self.pipeline.arrange(views)
        frame = outcome.frame = self.pipeline.match(views)
        if frame.match.failed_pixels:
            outcome.errors.append(
                "The back end returned NaN or infinity; those pixels are invalid. Try `precision:=fp32`."
            )
        if not views.rig:
            return [Stage.MATCHED]
        alignment = judge(views) or Alignment()
        outcome.warnings += filter(None, [alignment.warning])
        if alignment.error:
            outcome.errors.append(alignment.error)
            return [Stage.MATCHED]
        if frame.valid_share < self.settings.nav_min_valid:
            outcome.errors.append(
                f"Under {self.settings.nav_min_valid:.0%} of the view is valid, so nav/* is silent. Check for a "
                "covered lens, darkness, a plain surface, or something nearer than `disparity_range` reaches."
            )
            return [Stage.MATCHED, Stage.METRIC]
        return [Stage.MATCHED, Stage.METRIC, Stage.NAVIGABLE]

    def _colour(self, frame: StereoFrame, stamp: int, outcome: Outcome) -> None:
        image = next((image for image in reversed(list(self._colours)) if stamp_of(image) == stamp), None)
        try:
            if image is not None:
                frame.take_colours_from(decode_image(image))
        except InputError as error:
            outcome.warnings.append(f"Colouring the cloud from the left image instead of image_rect_color. {error}")
