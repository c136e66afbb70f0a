"""The one way from a pair of images to a frame. Every decision about a frame is made here."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.rig.alignment import Alignment, confirm_alignment, measure_alignment
from gwcnet_ros.rig.geometry import StereoRig
from gwcnet_ros.rig.rectification import Rectifier
from gwcnet_ros.settings import DepthSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.matcher import StereoMatcher, StereoResult
from gwcnet_ros.stereo.repeats import RepeatWatch
from gwcnet_ros.stereo.views import Views


class StereoPipeline:
    """Holds the state of one rig, so give each rig its own. They can share a matcher."""

    def __init__(self, matcher: StereoMatcher, settings: DepthSettings | None = None) -> None:
        self.matcher, self.settings = matcher, settings or DepthSettings()
        self.alignment: Alignment | None = None  # stands until images tell otherwise
        self._rig: StereoRig | None = None
        self._repeats = RepeatWatch()
        self._rectifier = lru_cache(maxsize=2)(Rectifier)

    def __call__(
        self, left: np.ndarray, right: np.ndarray, rig: StereoRig | None = None, stamp: float | None = None
    ) -> StereoFrame:
        """Without a rig, the frame has only `match` and `disparity_color`. `stamp` is the images' time, in seconds."""
        views = self.arrange(left, right, rig)
        repeat = self.check_repeats(left, right, stamp)
        match = self._match(views)
        if not repeat:
            self._check_alignment(views, match)
        faults = tuple(self._faults(views, match, repeat))
        return StereoFrame(match, views, self.alignment, faults, self.matcher.disparity_range, self.settings)

    def check_repeats(self, left: np.ndarray, right: np.ndarray, stamp: float | None) -> Fault | None:
        return self._repeats.check(left, right, stamp, self.settings.use_sim_time)

    def arrange(self, left: np.ndarray, right: np.ndarray, rig: StereoRig | None) -> Views:
        """The pair as it is matched: rectified if the rig needs that, and scaled."""
        left, right = checked_pair(left, right)
        size = left.shape[1], left.shape[0]
        views = Views(left, right, rig and rig.fitted_to(*size))
        if rig and rig.sources:
            views = views.rectified(*(self._rectifier(source, *size) for source in rig.sources))
        return views.scaled(self.settings.scale)

    def _match(self, views: Views) -> StereoResult:
        start = self.settings.min_disparity
        match = self.matcher(*views.searching_from(start))
        disparity = match.disparity + np.float32(start) if start else match.disparity
        return replace(match, disparity=disparity, valid=views.really_seen(disparity, match.valid, start))

    def _check_alignment(self, views: Views, match: StereoResult) -> None:
        if views.rig != self._rig:
            self._rig, self.alignment = views.rig, None
        found, is_sure = confirm_alignment(*views.grey, match.disparity, match.valid)
        # Only the wide search sees what lies beyond infinity, as half of a swapped pair may.
        if not is_sure or self.alignment is None or self.alignment.swapped:
            found = measure_alignment(*views.grey, views.rig.cx_gap if views.rig else 0) or found
        self.alignment = found or self.alignment

    def _faults(self, views: Views, match: StereoResult, repeat: Fault | None) -> Iterator[Fault]:
        for warning in views.rig.warnings if views.rig else ():
            yield Fault(FaultKind.DOUBTFUL_CALIBRATION, warning)
        if match.failed_pixels:
            remedy = (
                "Set `precision` to fp32" if self.matcher.settings.precision == "auto" else "Export the model again"
            )
            yield Fault(
                FaultKind.FAILED_PIXELS, f"The back end gave NaN or infinity; those pixels are invalid. {remedy}."
            )
        fault = repeat or (self.alignment and self.alignment.fault(_how_to_align(views.rig)))
        if fault:
            yield fault
        if match.valid_share < self.settings.nav_min_valid and not (fault and fault.withholds):
            yield Fault(
                FaultKind.BLIND,
                f"Under {self.settings.nav_min_valid:.0%} of the view is valid. Check for a covered lens, darkness, a "
                "plain surface, or something nearer than `disparity_range` reaches.",
            )


def _how_to_align(rig: StereoRig | None) -> str:
    if rig is None:
        return "Raw images need a calibration, and `rectify`."
    if rig.sources:
        return "If the input is rectified already, unset `rectify`; otherwise the calibration no longer fits the rig."
    return "If the input is unrectified, set `rectify`; otherwise the rig was knocked, and needs calibrating again."
