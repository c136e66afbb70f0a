"""Notices images that are no new view: one camera on both inputs, or a camera that has frozen."""

import numpy as np

from gwcnet_ros.faults import Fault, FaultKind

STEP = 4  # sensor noise and motion change any sample of the pixels
# A pair that changed this many times is from a live camera, and may then stand still for this long.
LIVE_CHANGES, STILL_SECONDS = 8, 0.5
# In a simulator, something may move where only one camera sees it: at the side, or behind a near thing.
SIDE_SHARE, HIDDEN_SHARE = 0.25, 0.01

ONE_IMAGE_TWICE = Fault(
    FaultKind.SAME_IMAGE, "The left and right images are the same image. Check that each input has its own camera."
)
BOTH_FROZEN = Fault(
    FaultKind.FROZEN,
    "Both cameras are frozen: they repeat one pair under new stamps. Restart their driver or, in a simulator, set "
    "`use_sim_time`.",
)


class _Camera:
    """`sample` stands since `other_then`, while the other camera has changed `missed` times."""

    def __init__(self, sample: np.ndarray, other: np.ndarray) -> None:
        self.sample = sample
        self.other_then = other
        self.missed = 0


class RepeatWatch:
    def __init__(self) -> None:
        self._cameras: list[_Camera] = []
        self._left_views = 0
        self._changes = 0
        self._changed_at = 0.0

    def check(self, left: np.ndarray, right: np.ndarray, stamp: float | None, simulated: bool) -> Fault | None:
        """Without a `stamp`, in seconds, or in a simulator, which has no noise, a pair may be repeated for ever."""
        samples = [view[::STEP, ::STEP].copy() for view in (left, right)]
        self._cameras = self._cameras or [_Camera(np.empty(0), np.empty(0))] * 2
        changed = [not np.array_equal(new, old.sample) for new, old in zip(samples, self._cameras, strict=True)]
        faults = [self._follow(side, samples, changed) for side in (0, 1)]
        self._left_views += changed[0]
        if stamp is None and self._left_views == 1:  # datasets give one left view several right ones
            faults[0] = None
        is_still = not simulated and self._stands_still(any(changed), stamp)
        # Uniform views are covered lenses, which match nowhere.
        if np.array_equal(samples[0], samples[1]) and np.ptp(samples[0]) and np.array_equal(left, right):
            return ONE_IMAGE_TWICE
        return faults[0] or faults[1] or (BOTH_FROZEN if is_still and np.ptp(samples[0]) else None)

    def _follow(self, side: int, samples: list[np.ndarray], changed: list[bool]) -> Fault | None:
        own, other = samples[side], samples[1 - side]
        if changed[side]:
            self._cameras[side] = _Camera(own, other)
            return None
        camera = self._cameras[side]
        camera.missed += changed[1 - side]
        # One change may be a player's next picture. After two, a frozen view stays frozen while the other rests.
        if not (changed[1 - side] or camera.missed > 1) or not np.ptp(own) or not _has_moved(other, camera.other_then):
            return None
        name = ("left", "right")[side]
        return Fault(
            FaultKind.FROZEN, f"The {name} camera is frozen: it repeats one image while the other moves. Restart it."
        )

    def _stands_still(self, has_changed: bool, stamp: float | None) -> bool:
        if stamp is None:
            return False
        if has_changed:
            self._changes += 1
            self._changed_at = stamp
        if abs(stamp - self._changed_at) < STILL_SECONDS:
            return False
        if self._changes < LIVE_CHANGES:
            self._changes = 0
        return self._changes > 0


def _has_moved(now: np.ndarray, before: np.ndarray) -> bool:
    """A view that has gone uniform is a covered lens."""
    if now.shape != before.shape or not np.ptp(now):
        return False
    side = round(SIDE_SHARE * now.shape[1])
    return bool((now != before)[:, side:-side].mean() > HIDDEN_SHARE)
