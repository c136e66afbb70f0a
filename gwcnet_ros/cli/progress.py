"""Shows how slow work is going, and how it went."""

import logging
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from tqdm import tqdm

from gwcnet_ros.offline.summary import Summary
from gwcnet_ros.stereo.matcher import StereoMatcher


def prepare_with_progress(matcher: StereoMatcher, size: tuple[int, int]) -> None:
    """The work runs in a thread, since Python handles no Ctrl-C while it is inside the builder."""
    with (
        ThreadPoolExecutor(1) as pool,
        tqdm(bar_format="[{elapsed}] {desc}", leave=False, delay=2, mininterval=1) as line,
    ):
        work = pool.submit(matcher.prepare, size[1], size[0])
        try:
            while wait([work], timeout=0.2).not_done:
                line.set_description_str(matcher.backend.progress or matcher.backend.activity, refresh=False)
                line.update()
        except KeyboardInterrupt:
            matcher.backend.interrupt()
            raise
        work.result()


class _AboveTheBar(logging.Handler):
    """Ubuntu 22.04's tqdm has no helper for this."""

    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), sys.stderr)


@contextmanager
def counting_pairs(expected: int | None) -> Iterator[Callable[[], object]]:
    """Gives what to call after each pair."""
    logging.getLogger("gwcnet_ros").handlers = [_AboveTheBar()]
    with tqdm(total=expected, unit="pair", disable=None, leave=False) as bar:
        yield bar.update


def print_summary(summary: Summary, destination: str) -> int:
    """Returns the exit status."""
    for problem in summary.repeated_problems:
        print(problem)
    lacking = f" {summary.incomplete} of them lack some; the reasons are above." if summary.incomplete else ""
    print(f"Wrote {summary.written} {destination}, for {summary.pairs} pair{'s' * (summary.pairs != 1)}.{lacking}")
    return int(summary.incomplete > 0)
