"""What this process may use of its machine."""

import math
import os
from pathlib import Path

CGROUPS, OWN_CGROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def available_cores() -> int:
    return min(len(os.sched_getaffinity(0)), cpu_quota() or 1 << 30)


def default_threads() -> int:
    """For a node. The rest of the robot needs cores too."""
    cores = available_cores()
    return cores // 2 if cores >= 4 else cores


def cpu_quota() -> int:
    """The cores that a container or service may keep busy, or 0 if it may use all. More threads get throttled."""
    own = next((line[4:] for line in _words(OWN_CGROUP) if line.startswith("0::/")), "")
    limits = [_words(CGROUPS / folder / "cpu.max") for folder in (Path(own), *Path(own).parents)]
    limits.append(_words(CGROUPS / "cpu/cpu.cfs_quota_us") + _words(CGROUPS / "cpu/cpu.cfs_period_us"))
    quotas = [math.ceil(int(words[0]) / int(words[1])) for words in limits if words and words[0].isdigit()]
    return min((quota for quota in quotas if quota < len(os.sched_getaffinity(0))), default=0)


def _words(path: Path) -> list[str]:
    return path.read_text().split() if path.is_file() else []
