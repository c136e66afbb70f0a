"""Thins a stream of pairs by their stamps."""

from math import inf


class RateLimit:
    def __init__(self) -> None:
        self._latest = self._due = -inf

    def admits(self, stamp: float, max_rate: float) -> bool:
        """`stamp` is in seconds, and a `max_rate` of 0 admits all."""
        period = 1 / max_rate if max_rate else 0
        if stamp <= self._latest or self._due - stamp > 1.5 * period:  # the clock or the limit has changed
            self._due = -inf
        self._latest = stamp
        if stamp < self._due:
            return False
        # A fixed beat keeps the mean rate right when stamps jitter.
        self._due = max(self._due + period, stamp + period / 2)
        return True
