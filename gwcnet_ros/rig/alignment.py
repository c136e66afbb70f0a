"""Judges from the images whether a pair is in order and rectified. Confidence cannot name these causes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.rig.tracking import track_along_rows, track_anywhere

MIN_MATCHES = 8
WARNING_OFFSET, MAX_OFFSET = 1.0, 2.0
# The quick search settles it if it finds this share of its corners, and this share of the view is valid.
MIN_FOUND, MIN_VALID = 0.4, 0.35
# Nearer to zero than this, a disparity says nothing about the order of the cameras.
TELLING_DISPARITY = 3.0


@dataclass(frozen=True, eq=False)
class Alignment:
    matches: np.ndarray  # Nx4: left x and y, right x and y
    width: int  # of the views
    swapped: bool = False

    @property
    def offset(self) -> float:
        """Rows by which the right view lies below the left."""
        return float(np.median(self.matches[:, 3] - self.matches[:, 1]))

    @cached_property
    def misfit(self) -> float:
        """The typical distance, in rows, between the two views of a point."""
        down, spread = self.matches[:, 3] - self.matches[:, 1], self.matches[:, 0] / self.width - 0.5
        # In a rolled view, the points that can be found are those that have moved least.
        across = spread - spread.mean()
        slope = across @ down / (across @ across + 0.1)
        everywhere = np.median(down - slope * spread) + slope * np.linspace(-0.45, 0.45, 10)
        return float(max(np.median(np.abs(down)), np.median(np.abs(everywhere))))

    @property
    def is_aligned(self) -> bool:
        return self.misfit <= WARNING_OFFSET

    def fault(self, remedy: str) -> Fault | None:
        misfit = self.misfit
        if misfit <= MAX_OFFSET and self.swapped:
            return Fault(FaultKind.SWAPPED, "The pair looks swapped. Exchange the left and right images.")
        if self.is_aligned:
            return None
        return Fault(
            FaultKind.MISALIGNED if misfit > MAX_OFFSET else FaultKind.SLIGHTLY_MISALIGNED,
            f"The right image is {abs(self.offset):.1f} px {'below' if self.offset > 0 else 'above'} the left, and "
            f"rows typically differ by {misfit:.1f} px. {remedy}",
        )


def measure_alignment(left: np.ndarray, right: np.ndarray, cx_gap: float = 0.0) -> Alignment | None:
    """Of grey views. None if they have too little in common to tell."""
    matches = track_anywhere(left, right)
    if len(matches) < MIN_MATCHES:
        return None
    # Chance matches scatter widely; true ones, even unrectified, keep near their rows.
    down = matches[:, 3] - matches[:, 1]
    true = np.abs(down - np.median(down)) < 0.03 * len(left) + 2
    if true.sum() < max(MIN_MATCHES, 0.6 * len(down)):
        return None
    # The order is wrong if many points lie beyond infinity, and few would with the views exchanged.
    shift = matches[true, 0] - matches[true, 2]
    beyond, beyond_if_exchanged = ((sign * shift - cx_gap < -TELLING_DISPARITY).mean() for sign in (1, -1))
    return Alignment(matches[true], left.shape[1], swapped=bool(beyond > 0.25 and beyond > 5 * beyond_if_exchanged))


def confirm_alignment(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, valid: np.ndarray
) -> tuple[Alignment | None, bool]:
    """From a pair's own disparity, in a fraction of the time. Also says whether that leaves no doubt."""
    matches, tried = track_along_rows(left, right, disparity, valid)
    if len(matches) < MIN_MATCHES:
        return None, False
    alignment = Alignment(matches, left.shape[1])
    enough = len(matches) >= MIN_FOUND * tried and valid[::4, ::4].mean() >= MIN_VALID
    return alignment, bool(enough and alignment.misfit < 0.7 * WARNING_OFFSET)
