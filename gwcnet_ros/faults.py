"""What can be wrong with a pair, and which outputs each fault withholds."""

from dataclasses import dataclass
from enum import Enum, auto

NAVIGATION = frozenset({"obstacles", "clearing"})
METRIC = NAVIGATION | {"disparity", "depth", "cloud"}


class FaultKind(Enum):
    UNREADABLE = auto()
    NO_CALIBRATION = auto()
    DOUBTFUL_CALIBRATION = auto()
    SAME_IMAGE = auto()
    FROZEN = auto()
    SWAPPED = auto()
    MISALIGNED = auto()
    SLIGHTLY_MISALIGNED = auto()
    CORRECTED = auto()
    FAILED_PIXELS = auto()
    BLIND = auto()
    TOO_NEAR = auto()
    LITTLE_CLEARED = auto()
    NO_COLOUR = auto()


_WITHHELD = {
    FaultKind.UNREADABLE: METRIC,
    FaultKind.NO_CALIBRATION: METRIC,
    FaultKind.SAME_IMAGE: METRIC,
    FaultKind.FROZEN: METRIC,
    FaultKind.SWAPPED: METRIC,
    FaultKind.MISALIGNED: METRIC,
    FaultKind.BLIND: NAVIGATION,
}


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    message: str  # the cause and the remedy

    @property
    def withholds(self) -> frozenset[str]:
        """Names of `StereoFrame`'s outputs."""
        return _WITHHELD.get(self.kind, frozenset())

    @property
    def is_error(self) -> bool:
        return bool(self.withholds) or self.kind is FaultKind.FAILED_PIXELS

    def __str__(self) -> str:
        consequences = {METRIC: " Depth is withheld.", NAVIGATION: " Meanwhile, nav/* is silent."}
        return self.message + consequences.get(self.withholds, "")
