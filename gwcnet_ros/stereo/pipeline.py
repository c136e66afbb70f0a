"""The one way from a pair of images to a frame. Every decision about a frame is made here."""

import numpy as np

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.navigation.navigator import Navigator
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.settings import DepthSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.mask import read_mask
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.repeats import RepeatWatch
from gwcnet_ros.stereo.rig_tracker import RigTracker
from gwcnet_ros.stereo.views import Views

USUAL_PERIOD = 0.1  # seconds between pairs that have no stamps


class StereoPipeline:
    """Holds the state of one rig, so give each rig its own. They can share a matcher."""

    def __init__(self, matcher: StereoMatcher, settings: DepthSettings | None = None) -> None:
        self.matcher, self.settings = matcher, settings or DepthSettings()
        self.tracker: RigTracker | None = None
        self._repeats, self._navigator = RepeatWatch(), Navigator()
        self._mask = read_mask(self.settings.mask) if self.settings.mask else None
        self._time, self._stamp = 0.0, 0.0

    def __call__(
        self, left: np.ndarray, right: np.ndarray, rig: StereoRig | None = None, stamp: float | None = None
    ) -> StereoFrame:
        """Without a rig, the frame has only `match` and `disparity_color`. `stamp` is the images' time, in seconds."""
        pair = checked_pair(left, right, same_size=rig is None)
        repeat = self.check_repeats(left, right, stamp)
        tracker = self._tracker_for(rig, pair)
        views = tracker.rectify(*pair).scaled(self.settings.scale)
        start = self._search_start(views)
        match = views.match(self.matcher, start)
        if not repeat:
            tracker.check(views, match, pair)
        faults = [repeat] if repeat else list(tracker.faults())
        if match.failed_pixels:
            faults.append(self._failed_pixels())
        search = range(start, start + self.matcher.disparity_range)
        frame = StereoFrame(
            match, views, tracker.alignment, tuple(faults), search, self.settings, self._navigator, self._tick(stamp)
        )
        if self._is_blind(frame, has_rig=rig is not None):
            frame.faults = (*faults, self._blindness())
        return frame

    def rectify(self, left: np.ndarray, right: np.ndarray, rig: StereoRig | None) -> Views:
        """The pair as it would be matched."""
        pair = checked_pair(left, right, same_size=rig is None)
        return self._tracker_for(rig, pair).rectify(*pair).scaled(self.settings.scale)

    def model_input(self, left: np.ndarray, right: np.ndarray, rig: StereoRig | None) -> tuple[np.ndarray, np.ndarray]:
        """The grey images that a model would get."""
        views = self.rectify(left, right, rig)
        return views.model_input(1, self._search_start(views))

    def prepare(self, views: Views) -> None:
        """Does the one-off work for such pairs now."""
        self.matcher.prepare(*views.matched_size(self._search_start(views)))

    def check_repeats(self, left: np.ndarray, right: np.ndarray, stamp: float | None) -> Fault | None:
        return self._repeats.check(left, right, stamp, self.settings.use_sim_time)

    def _tracker_for(self, rig: StereoRig | None, pair: tuple[np.ndarray, np.ndarray]) -> RigTracker:
        left, right = ((view.shape[1], view.shape[0]) for view in pair)
        wanted = rig, (left, right), self.settings.self_correction
        if self.tracker is None or (self.tracker.rig, self.tracker.sizes, self.tracker.corrects) != wanted:
            self.tracker, self._navigator = RigTracker(*wanted, self._mask), Navigator()
        return self.tracker

    def _search_start(self, views: Views) -> int:
        return self.settings.min_disparity or (views.rig.search_start if views.rig else 0)

    def _tick(self, stamp: float | None) -> float:
        """A time that only goes on, whatever the stamps do."""
        gap = (stamp or 0) - self._stamp
        self._time, self._stamp = self._time + (gap if gap > 0 else USUAL_PERIOD), stamp or 0
        return self._time

    def _is_blind(self, frame: StereoFrame, has_rig: bool) -> bool:
        if frame.valid_share >= self.settings.nav_min_valid or frame.withholds("depth"):
            return False
        return not (has_rig and frame.navigation.is_informed)

    def _blindness(self) -> Fault:
        return Fault(
            FaultKind.BLIND,
            f"Under {self.settings.nav_min_valid:.0%} of the view is valid. Check for a covered lens, darkness, a "
            "plain surface, or something nearer than `disparity_range` reaches.",
        )

    def _failed_pixels(self) -> Fault:
        remedy = "Set `precision` to fp32" if self.matcher.settings.precision == "auto" else "Export the model again"
        return Fault(FaultKind.FAILED_PIXELS, f"The back end gave NaN or infinity; those pixels are invalid. {remedy}.")
