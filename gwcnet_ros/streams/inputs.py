"""Camera messages in, pairs with their calibration out."""

import re
from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gwcnet_ros.errors import SettingError
from gwcnet_ros.faults import Fault
from gwcnet_ros.rig.formats import CalibrationFile, read_calibration
from gwcnet_ros.settings import StreamSettings, TopicSettings
from gwcnet_ros.streams.camera_info import CalibrationTracker
from gwcnet_ros.streams.decoding import decode_image, decode_side_by_side
from gwcnet_ros.streams.synchroniser import Side, Synchroniser, stamp_of

# Colour images wait while their pair is matched.
COLOUR_HISTORY = 15
Topics = TypeVar("Topics", bound=TopicSettings)


class ImagePair(NamedTuple):
    """Two image messages, and the calibrations that were current when they arrived, or why there were none."""

    left: Any
    right: Any | None  # None if `left` holds both views side by side
    calibrations: CalibrationFile | Fault
    revision: int  # of the calibrations

    @property
    def awaits_calibration(self) -> bool:
        return isinstance(self.calibrations, Fault)

    def decode(self) -> tuple[np.ndarray, np.ndarray]:
        if self.right is None:
            return decode_side_by_side(self.left)
        return decode_image(self.left), decode_image(self.right)


class CameraInputs:
    """Reads messages by attribute, whichever library made them. One thread may add while another reads."""

    def __init__(self, settings: StreamSettings) -> None:
        self._side_by_side = settings.side_by_side
        self.synchroniser = Synchroniser(
            settings.approximate_sync, settings.approximate_sync_tolerance_seconds, settings.queue_size
        )
        self.calibrations = CalibrationTracker()
        self._file = (
            read_calibration(settings.calibration_files, settings.cameras) if settings.calibration_files else None
        )
        self._colours: deque[Any] = deque(maxlen=COLOUR_HISTORY)

    def add_colour(self, image: Any) -> None:
        self._colours.append(image)

    def add_image(self, side: Side, image: Any) -> ImagePair | None:
        """A side-by-side frame counts as the left image, and is a pair by itself."""
        pair = (image, None) if self._side_by_side else self.synchroniser.add(side, image)
        if pair is None:
            return None
        left, right = pair
        return ImagePair(
            left, right, self._file or self.calibrations.for_pair(stamp_of(left)), self.calibrations.revision
        )

    def colour_at(self, stamp: int) -> Any | None:
        return next((image for image in reversed(list(self._colours)) if stamp_of(image) == stamp), None)


def with_rectify_implied(settings: Topics) -> Topics:
    """A file that only describes raw images needs no `rectify`, unless the topics are named as rectified."""
    if settings.rectify or not settings.calibration_files:
        return settings
    if not read_calibration(settings.calibration_files, settings.cameras).is_for_raw_images:
        return settings
    if re.search(r"(?<![a-z])rect", settings.left_image):
        raise SettingError(
            f"{settings.calibration_files[0]} describes raw images only, and {settings.left_image} sounds rectified. "
            "Give the raw topics; or set `rectify`, if these are raw."
        )
    return replace(settings, rectify=True)
