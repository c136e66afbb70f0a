"""Overlaps reading, matching and writing."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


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
