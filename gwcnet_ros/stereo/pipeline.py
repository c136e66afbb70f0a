"""The one way from a pair of images to a frame. Every decision about a frame is made here."""

from collections.abc import Iterator

import numpy as np

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.settings import DepthSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.matcher import StereoMatcher, StereoResult
from gwcnet_ros.stereo.repeats import RepeatWatch
from gwcnet_ros.stereo.rig_tracker import RigTracker
from gwcnet_ros.stereo.views import Views


class StereoPipeline:
    """Holds the state of one rig, so give each rig its own. They can share a matcher."""

    def __init__(self, matcher: StereoMatcher, settings: DepthSettings | None = None) -> None:
        self.matcher, self.settings = matcher, settings or DepthSettings()
        self.tracker: RigTracker | None = None
        self._repeats = RepeatWatch()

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
        faults += self._faults_of(match, views, is_withheld=any(fault.withholds for fault in faults))
        search = range(start, start + self.matcher.disparity_range)
        return StereoFrame(views.upright(match), views, tracker.alignment, tuple(faults), search, self.settings)

    def rectify(self, left: np.ndarray, right: np.ndarray, rig: StereoRig | None) -> Views:
        """The pair as it would be matched."""
        pair = checked_pair(left, right, same_size=rig is None)
        return self._tracker_for(rig, pair).rectify(*pair).scaled(self.settings.scale)

    def prepare(self, views: Views) -> None:
        """Does the one-off work for such pairs now."""
        self.matcher.prepare(*views.matched_size(self._search_start(views)))

    def check_repeats(self, left: np.ndarray, right: np.ndarray, stamp: float | None) -> Fault | None:
        return self._repeats.check(left, right, stamp, self.settings.use_sim_time)

    def _tracker_for(self, rig: StereoRig | None, pair: tuple[np.ndarray, np.ndarray]) -> RigTracker:
        left, right = ((view.shape[1], view.shape[0]) for view in pair)
        wanted = rig, (left, right), self.settings.self_correction
        if self.tracker is None or (self.tracker.rig, self.tracker.sizes, self.tracker.corrects) != wanted:
            self.tracker = RigTracker(*wanted)
        return self.tracker

    def _search_start(self, views: Views) -> int:
        return self.settings.min_disparity or (views.rig.search_start if views.rig else 0)

    def _faults_of(self, match: StereoResult, views: Views, is_withheld: bool) -> Iterator[Fault]:
        if match.failed_pixels:
            remedy = (
                "Set `precision` to fp32" if self.matcher.settings.precision == "auto" else "Export the model again"
            )
            yield Fault(
                FaultKind.FAILED_PIXELS, f"The back end gave NaN or infinity; those pixels are invalid. {remedy}."
            )
        if views.valid_share(match) < self.settings.nav_min_valid and not is_withheld:
            yield Fault(
                FaultKind.BLIND,
                f"Under {self.settings.nav_min_valid:.0%} of the view is valid. Check for a covered lens, darkness, a "
                "plain surface, or something nearer than `disparity_range` reaches.",
            )
