"""Camera messages in, output messages out. No thread, no clock and no rclpy."""

from collections import deque
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from gwcnet_ros.errors import InputError
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.stereo.pipeline import StereoFrame, StereoPipeline
from gwcnet_ros.stereo.rig import Camera, StereoRig
from gwcnet_ros.streams.decoding import decode_image
from gwcnet_ros.streams.messages import OUTPUTS, Message, header
from gwcnet_ros.streams.pairing import SIDES, Pairer, Side, stamp_of

# Colour images wait while their pair is matched.
COLOUR_HISTORY = 30


class ImagePair(NamedTuple):
    """Two Image messages, with the CameraInfo that was current when they arrived."""

    left: Any
    right: Any
    infos: dict[Side, Any]


class Outcome(NamedTuple):
    messages: Iterator[tuple[str, Message]]  # by topic; each is built when it is taken
    frame: StereoFrame
    errors: list[str]
    warnings: list[str]


class StereoStream:
    """Reads messages by attribute, whichever library made them. One thread may add while another processes."""

    def __init__(self, pipeline: StereoPipeline, settings: StreamSettings) -> None:
        self.pipeline, self.settings = pipeline, settings
        self.pairer = Pairer(
            settings.approximate_sync, settings.approximate_sync_tolerance_seconds, settings.queue_size
        )
        self._infos: dict[Side, Any] = {}
        self._colours: deque[Any] = deque(maxlen=COLOUR_HISTORY)

    def add_info(self, side: Side, info: Any) -> None:
        self._infos[side] = info

    def add_colour(self, image: Any) -> None:
        self._colours.append(image)

    def add_image(self, side: Side, image: Any) -> ImagePair | None:
        pair = self.pairer.add(side, image)
        return pair and ImagePair(*pair, dict(self._infos))

    def prepare(self, pair: ImagePair) -> None:
        """Does the one-off work for this pair's size."""
        self.pipeline.matcher.prepare(pair.left.height, pair.left.width)

    def process(self, pair: ImagePair, topics: Collection[str]) -> Outcome:
        """Raises InputError for unusable images. A bad calibration only withholds the metric outputs."""
        settings, errors = self.settings, []
        warnings: list[str] = []
        left, right = decode_image(pair.left), decode_image(pair.right)
        try:
            rig = _rig(pair, settings.baseline)
            warnings += rig.warnings
        except InputError as error:
            rig = None
            errors.append(str(error))
        frame = self.pipeline(left, right, rig)
        if frame.match.failed_pixels:
            errors.append("The back end returned NaN or infinity; those pixels are invalid. Try `precision:=fp32`.")
        if "points2" in topics and settings.use_color:
            warnings += self._colour(frame, stamp_of(pair.left))
        head = header(stamp_of(pair.left), settings.frame_id or pair.left.header.frame_id)
        allowed = {topic: output for topic, output in OUTPUTS.items() if topic in topics and (rig or not output.metric)}
        return Outcome(
            ((topic, output.build(head, frame)) for topic, output in allowed.items()), frame, errors, warnings
        )

    def _colour(self, frame: StereoFrame, stamp: int) -> list[str]:
        image = next((image for image in reversed(list(self._colours)) if stamp_of(image) == stamp), None)
        try:
            if image is not None:
                frame.take_colours_from(decode_image(image))
        except InputError as error:
            return [f"Colouring the cloud from the left image instead of image_rect_color. {error}"]
        return []


def _rig(pair: ImagePair, baseline: float) -> StereoRig:
    for side in SIDES:
        if side not in pair.infos:
            raise InputError(f"No {side} CameraInfo has arrived. Publish it, or remap {side}/camera_info to its topic.")
    left, right = (Camera.from_info(pair.infos[side]) for side in SIDES)
    return StereoRig.from_cameras(left, right, baseline).fitted_to(pair.left.width, pair.left.height)
