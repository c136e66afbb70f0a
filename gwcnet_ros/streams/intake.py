"""Camera messages in, calibrated pairs out."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration
from gwcnet_ros.rig.calibration_files import configured_calibrations
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.views import Calibrator, Views
from gwcnet_ros.streams.camera_info import CalibrationTracker
from gwcnet_ros.streams.decoding import decode_image, decode_side_by_side
from gwcnet_ros.streams.synchroniser import Side, Synchroniser, stamp_of

# Colour images wait while their pair is matched.
COLOUR_HISTORY = 15


class ImagePair(NamedTuple):
    """Two image messages, and the calibrations that were current when they arrived, or why there were none."""

    left: Any
    right: Any | None  # None if `left` holds both views side by side
    calibrations: tuple[Calibration, Calibration] | str
    revision: int  # of the calibrations

    @property
    def awaits_calibration(self) -> bool:
        return isinstance(self.calibrations, str)

    def decode(self) -> tuple[np.ndarray, np.ndarray]:
        if self.right is None:
            return decode_side_by_side(self.left)
        return decode_image(self.left), decode_image(self.right)


class Intake:
    """Reads messages by attribute, whichever library made them."""

    def __init__(self, settings: StreamSettings) -> None:
        self.settings = settings
        self.synchroniser = Synchroniser(
            settings.approximate_sync, settings.approximate_sync_tolerance_seconds, settings.queue_size
        )
        self.calibrations = CalibrationTracker(configured_calibrations(settings))
        self._colours: deque[Any] = deque(maxlen=COLOUR_HISTORY)
        self._calibrator = Calibrator()

    def add_colour(self, image: Any) -> None:
        self._colours.append(image)

    def add_image(self, side: Side, image: Any) -> ImagePair | None:
        """A side-by-side frame counts as the left image, and is a pair by itself."""
        pair = (image, None) if self.settings.side_by_side else self.synchroniser.add(side, image)
        if pair is None:
            return None
        left, right = pair
        return ImagePair(left, right, self.calibrations.for_pair(stamp_of(left)), self.calibrations.revision)

    def colour_at(self, stamp: int) -> Any | None:
        return next((image for image in reversed(list(self._colours)) if stamp_of(image) == stamp), None)

    def calibrated(self, raw: tuple[np.ndarray, np.ndarray], pair: ImagePair, rectify: bool) -> tuple[Views, str]:
        """Rectified views with their rig; or the images as they came, and why the calibration is unusable."""
        left, right = checked_pair(*raw)
        if isinstance(pair.calibrations, str):
            return Views(left, right, None), pair.calibrations
        try:
            return self._calibrator(left, right, pair.calibrations, self.settings.baseline, rectify), ""
        except InputError as error:
            return Views(left, right, None), str(error)
