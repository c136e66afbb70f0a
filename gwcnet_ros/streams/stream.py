"""Camera messages in, output messages out. No thread, no clock and no rclpy."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.stereo.alignment import Alignment, measure_alignment
from gwcnet_ros.stereo.pipeline import StereoFrame, StereoPipeline
from gwcnet_ros.stereo.views import Views
from gwcnet_ros.streams.camera_info import CHANGING
from gwcnet_ros.streams.decoding import decode_image
from gwcnet_ros.streams.intake import ImagePair, Intake
from gwcnet_ros.streams.messages import Message, header
from gwcnet_ros.streams.outputs import COLOURED, Stage, outputs_for
from gwcnet_ros.streams.synchroniser import stamp_of

FAILED_PIXELS = "The back end returned NaN or infinity; those pixels are invalid. Try `precision:=fp32`."

Judge = Callable[[Views], Alignment | None]


@dataclass
class Outcome:
    messages: Iterator[tuple[str, Message]] = field(default_factory=lambda: iter(()))  # each is built when it is taken
    frame: StereoFrame | None = None
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class StereoStream(Intake):
    """One thread may add while another processes."""

    def __init__(self, pipeline: StereoPipeline, settings: StreamSettings) -> None:
        super().__init__(settings)
        self.pipeline = pipeline

    def prepare(self, pair: ImagePair) -> Outcome:
        """Does the one-off work for this pair's size, and checks its calibration."""
        outcome = Outcome()
        views = self.pipeline.arrange(self._views(pair.decode(), pair, outcome))
        self.pipeline.matcher.prepare(*views.left.shape[:2])
        return outcome

    def process(self, pair: ImagePair, topics: Collection[str], judge: Judge = measure_alignment) -> Outcome:
        """Goes only as far as the topics need. Raises InputError for unusable images; other faults withhold outputs."""
        outcome, settings = Outcome(), self.settings
        wanted = {topic: output for topic, output in outputs_for(settings).items() if topic in topics}
        raw = pair.decode()
        views = self._views(raw, pair, outcome)
        reached: dict[Stage, Any] = {Stage.DECODED: raw}
        if views.rig:
            reached[Stage.RECTIFIED] = (views.left, views.right)
        if any(output.stage >= Stage.MATCHED for output in wanted.values()):
            stages = self._match(views, judge, outcome)
            if pair.revision != self.calibrations.revision:  # these images may have outrun their CameraInfo
                stages = [Stage.MATCHED]
                outcome.errors += [] if outcome.errors else [CHANGING]
            reached |= dict.fromkeys(stages, outcome.frame)
        if outcome.frame and settings.use_color and wanted.keys() & COLOURED:
            self._colour(outcome.frame, stamp_of(pair.left), outcome)
        head = header(stamp_of(pair.left), settings.frame_id or pair.left.header.frame_id)
        ready = {topic: output for topic, output in wanted.items() if output.stage in reached}
        outcome.messages = ((topic, output.build(head, reached[output.stage])) for topic, output in ready.items())
        return outcome

    def _views(self, raw: tuple[np.ndarray, np.ndarray], pair: ImagePair, outcome: Outcome) -> Views:
        views, fault = self.calibrated(raw, pair, self.settings.rectify)
        outcome.errors += filter(None, [fault])
        outcome.warnings += views.rig.warnings if views.rig else ()
        return views

    def _match(self, views: Views, judge: Judge, outcome: Outcome) -> list[Stage]:
        """Returns the stages that the frame is good for."""
        views = self.pipeline.arrange(views)
        frame = outcome.frame = self.pipeline.match(views)
        if frame.match.failed_pixels:
            outcome.errors.append(FAILED_PIXELS)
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
        image = self.colour_at(stamp)
        try:
            if image is not None:
                frame.take_colours_from(decode_image(image))
        except InputError as error:
            outcome.warnings.append(f"Colouring the cloud from the left image instead of image_rect_color. {error}")
