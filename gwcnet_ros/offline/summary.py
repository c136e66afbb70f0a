"""What working through a recording needs, whether it is a bag, folders or a video."""

import logging
import re
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from gwcnet_ros.rig.geometry import StereoRig
from gwcnet_ros.stereo.alignment import Alignment, measure_alignment
from gwcnet_ros.stereo.views import Views

Item = TypeVar("Item")
PAIRS_PER_CHECK = 30

log = logging.getLogger(__name__)


def ahead(items: Iterator[Item], interrupt: Callable[[], None] = lambda: None) -> Generator[Item, None, None]:
    """The same items, each made in a thread while the one before is used. `interrupt` hurries an abandoned one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        try:
            while (item := coming.result()) is not None:
                coming = pool.submit(next, items, None)
                yield item
        except BaseException:
            interrupt()
            raise


class SpotChecks:
    """Judges alignment about as often as the node does, and at every pair while it is at fault."""

    def __init__(self) -> None:
        self._latest: Alignment | None = None  # stands until images tell otherwise
        self._setup: tuple[StereoRig | None, tuple[int, ...]] | None = None
        self._unchecked = 0

    def __call__(self, views: Views) -> Alignment | None:
        setup, self._unchecked = (views.rig, views.left.shape), self._unchecked + 1
        if setup != self._setup or self._unchecked >= PAIRS_PER_CHECK or (self._latest and self._latest.error):
            self._latest, self._setup, self._unchecked = measure_alignment(views) or self._latest, setup, 0
        return self._latest


@dataclass
class Summary:
    """Each kind of problem is logged when it first occurs, and then only counted."""

    pairs: int = 0
    incomplete: int = 0  # pairs that lack an output that was asked for
    written: int = 0
    _problems: dict[str, tuple[str, int]] = field(default_factory=dict)

    def add(self, name: str, written: int, wanted: int, errors: list[str], warnings: list[str]) -> None:
        self.pairs, self.written = self.pairs + 1, self.written + written
        self.incomplete += written < wanted
        for text in errors + warnings:
            self.note(name, text)

    def note(self, name: str, text: str) -> None:
        kind = re.sub(r"[\d.]+", "", text)
        first, count = self._problems.get(kind, (f"{name}: {text}", 0))
        self._problems[kind] = first, count + 1
        if not count:
            log.warning(first)

    @property
    def repeated_problems(self) -> list[str]:
        return [f"{count} times, first at {first}" for first, count in self._problems.values() if count > 1]
