"""What this process may use of its machine."""

import os


def available_cores() -> int:
    return len(os.sched_getaffinity(0))
