"""Pairs left and right images by their stamps."""

import sys
from collections import deque
from typing import Any, Literal, NamedTuple

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")
NANOSECONDS = 10**9
# Until the period is known, stamps this close cannot be from different frames of any camera up to 100 Hz.
FIRST_FRAME_TOLERANCE = 5_000_000
# Frames are often dropped at start-up, so the first few gaps may each span several periods.
GAPS_TO_KNOW_PERIOD = 6


class Waiting(NamedTuple):
    stamp: int
    message: Any


def stamp_of(message: Any) -> int:
    return message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec


class Synchroniser:
    """Each image is used at most once, and never with an image of another frame."""

    def __init__(self, approximate: bool, tolerance_seconds: float, queue_size: int) -> None:
        self._approximate, self._limit = approximate, round(tolerance_seconds * NANOSECONDS)
        self._queues: dict[Side, deque[Waiting]] = {side: deque(maxlen=queue_size) for side in SIDES}
        self._latest: dict[Side, int] = {}
        self._periods: deque[int] = deque(maxlen=16)
        self.closest_miss_seconds: float | None = None  # since the last pair

    def add(self, side: Side, message: Any) -> tuple[Any, Any] | None:
        """The left and right image, if this one completes a pair."""
        stamp, own, others = stamp_of(message), self._queues[side], self._queues["right" if side == "left" else "left"]
        elapsed = stamp - self._latest.get(side, stamp)
        if elapsed < 0:  # a looping bag or a restarted clock
            own.clear()
        elif elapsed > 0:
            self._periods.append(elapsed)
        self._latest[side] = stamp

        partner = min(reversed(others), key=lambda other: abs(other.stamp - stamp), default=None)
        if partner is None or abs(partner.stamp - stamp) > self._tolerance():
            if partner is not None:
                self.closest_miss_seconds = min(
                    self.closest_miss_seconds or float("inf"), abs(partner.stamp - stamp) / NANOSECONDS
                )
            own.append(Waiting(stamp, message))
            return None
        own.clear()
        while others.popleft() is not partner:
            pass
        self.closest_miss_seconds = None
        return (message, partner.message) if side == "left" else (partner.message, message)

    def why_unpaired(self) -> str:
        gap, remedy = self.closest_miss_seconds or 0.0, "Set `approximate_sync` to true"
        if self._approximate:
            remedy = "Check `approximate_sync_tolerance_seconds` and `queue_size`"
        return f"The left and right stamps are {1e3 * gap:.3g} ms apart. {remedy}, or synchronise the cameras."

    def _tolerance(self) -> int:
        if not self._approximate:
            return 0
        within_frame = (min(self._periods, default=sys.maxsize) - 1) // 2
        if 0 < self._limit <= within_frame:
            return self._limit
        return within_frame if len(self._periods) >= GAPS_TO_KNOW_PERIOD else min(within_frame, FIRST_FRAME_TOLERANCE)
