"""Checks the pair's alignment about once a second, off the frame's path."""

import time

from gwcnet_ros.rig.geometry import StereoRig
from gwcnet_ros.ros.worker import NewestWins
from gwcnet_ros.stereo.alignment import Alignment, measure_alignment
from gwcnet_ros.stereo.views import Views

CHECK_SECONDS, STALE_SECONDS = 1.0, 3.0


class AlignmentWatch:
    def __init__(self) -> None:
        self.latest: Alignment | None = None  # stands until images tell otherwise
        self.worker: NewestWins[Views] = NewestWins(self._check)
        self._rig: StereoRig | None = None
        self._asked_at = float("-inf")

    def __call__(self, views: Views) -> Alignment | None:
        """The first frame of a rig, or after a pause, waits for its check, so that no depth goes out unchecked."""
        age = time.monotonic() - self._asked_at
        if views.rig != self._rig or age > STALE_SECONDS:
            self._rig, self._asked_at = views.rig, time.monotonic()
            self._check(views)
        elif age >= CHECK_SECONDS:
            self._asked_at = time.monotonic()
            self.worker.offer(views)
        return self.latest

    def _check(self, views: Views) -> None:
        alignment = measure_alignment(views)
        if alignment and views.rig == self._rig:
            self.latest = alignment
