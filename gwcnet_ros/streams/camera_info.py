"""Follows both cameras' CameraInfo, so that an old calibration is never combined with a new one."""

from typing import Any

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.rig.calibration import Calibration
from gwcnet_ros.rig.formats import CalibrationFile
from gwcnet_ros.streams.synchroniser import NANOSECONDS, SIDES, Side, stamp_of

# A latched camera that has not changed says nothing, so waiting for it has to end: after this long, or this many pairs.
PATIENCE_NANOSECONDS, PATIENCE_PAIRS = 2 * NANOSECONDS, 120
CHANGING = Fault(FaultKind.NO_CALIBRATION, "The calibration is changing, until both cameras and their images catch up.")


class CalibrationTracker:
    def __init__(self) -> None:
        self._current: dict[Side, Calibration] = {}
        self.topics = {side: f"{side}/camera_info" for side in SIDES}  # for messages
        self._awaited: Side | None = None  # it has not spoken since the other camera changed
        self._changed_at = 0
        self._held: list[int] | None = None  # stamps of the pairs held back since the change
        self.revision = 0

    def add(self, side: Side, info: Any) -> None:
        calibration = Calibration.from_info(info)
        changed = repr(self._current.get(side, calibration)) != repr(calibration)  # unlike ==, equal for NaN
        self._current[side] = calibration
        self.revision += changed
        if side == self._awaited:
            if changed or stamp_of(info) >= self._changed_at:
                self._awaited = None
        elif changed:
            self._awaited = "right" if side == "left" else "left"
            self._changed_at, self._held = stamp_of(info), []

    def for_pair(self, stamp: int) -> CalibrationFile | Fault:
        """Both calibrations, or why there are none."""
        for side in SIDES:
            if side not in self._current:
                remedy = f"Set `{side}_camera_info`, or give `calibration`."
                return Fault(FaultKind.NO_CALIBRATION, f"No CameraInfo on {self.topics[side]}. {remedy}")
        if self._held is not None:
            self._held.append(stamp)
            patient = abs(stamp - self._held[0]) < PATIENCE_NANOSECONDS and len(self._held) <= PATIENCE_PAIRS
            if patient and (self._awaited or stamp < self._changed_at):
                return CHANGING
            self._awaited = self._held = None
        return CalibrationFile.of(self._current["left"], self._current["right"])
