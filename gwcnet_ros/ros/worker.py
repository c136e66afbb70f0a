"""A thread that always works on the newest item."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class NewestWins(Generic[Item]):
    """An item that is still waiting when the next one comes is skipped, so that latency cannot grow."""

    def __init__(self, work: Callable[[Item], None]) -> None:
        self.skipped = 0
        self.failure: Exception | None = None  # what ended the thread
        self._work, self._changed = work, threading.Condition()
        self._waiting: Item | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="stereo worker", daemon=True)
        self._thread.start()

    def offer(self, item: Item) -> None:
        with self._changed:
            self.skipped += self._waiting is not None
            self._waiting = item
            self._changed.notify()

    def stop(self, patience_seconds: float) -> bool:
        """Returns whether the thread ended in time."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(patience_seconds)
        return not self._thread.is_alive()

    def _run(self) -> None:
        try:
            while (item := self._next()) is not None:
                self._work(item)
        except Exception as error:
            self.failure = error

    def _next(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or self._waiting is not None)
            item, self._waiting = self._waiting, None
            return None if self._stopping else item
