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
        self._latest: dict[Side, Waiting] = {}
        self.stuck: set[Side] = set()  # their stamps stand still while their images change
        self.starts_at_zero = False  # otherwise a stamp of 0 is taken for a driver that sets none
        self._periods: deque[int] = deque(maxlen=16)
        self.closest_miss_seconds: float | None = None  # since the last pair

    def add(self, side: Side, message: Any) -> tuple[Any, Any] | None:
        """The left and right image, if this one completes a pair."""
        stamp, own, others = stamp_of(message), self._queues[side], self._queues["right" if side == "left" else "left"]
        if not self._tells_the_frame(side, Waiting(stamp, message)):
            own.clear()
            return None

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
        if self.stuck:
            return (
                f"The stamps of the {' and '.join(sorted(self.stuck))} images stand still, so they cannot be paired. "
                "Make the driver stamp each image."
            )
        if self.closest_miss_seconds is None:
            return "Only one camera's images have come. Check the other's topic."
        gap, remedy = self.closest_miss_seconds, "Set `approximate_sync` to true"
        if self._approximate:
            remedy = "Check `approximate_sync_tolerance_seconds` and `queue_size`"
        return f"The left and right stamps are {1e3 * gap:.3g} ms apart. {remedy}, or synchronise the cameras."

    def _tells_the_frame(self, side: Side, image: Waiting) -> bool:
        before, self._latest[side] = self._latest.get(side), image
        if before is None:
            return image.stamp != 0 or self.starts_at_zero
        if image.stamp < before.stamp:  # a looping bag or a restarted clock
            self._queues[side].clear()
        elif image.stamp > before.stamp:
            self._periods.append(image.stamp - before.stamp)
        if image.stamp != before.stamp:
            self.stuck.discard(side)
        elif bytes(image.message.data) != bytes(before.message.data):  # the same message again does no harm
            self.stuck.add(side)
        return side not in self.stuck

    def _tolerance(self) -> int:
        if not self._approximate:
            return 0
        within_frame = (min(self._periods, default=sys.maxsize) - 1) // 2
        if 0 < self._limit <= within_frame:
            return self._limit
        return within_frame if len(self._periods) >= GAPS_TO_KNOW_PERIOD else min(within_frame, FIRST_FRAME_TOLERANCE)
