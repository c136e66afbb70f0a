"""Times whole calls of the matcher and of OpenCV's matchers, taking turns on the same pair."""

import os
import platform
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from gwcnet_ros.errors import SettingError
from gwcnet_ros.evaluation.sgbm import create_sgbm
from gwcnet_ros.settings import MatcherSettings
from gwcnet_ros.stereo.images import check_size, checked_pair, with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher

OURS = "gwcnet"
# Thread pools spin for a moment after their work, which would tax the next contender.
PAUSE_SECONDS = 0.01


def processor_name() -> str:
    named = re.search(r"^model name\s*:\s*(.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return named[1] if named else platform.machine()


class Benchmark:
    def __init__(self, settings: MatcherSettings) -> None:
        self.cores = settings.threads or len(os.sched_getaffinity(0))
        self.matcher = StereoMatcher.from_settings(settings)
        searched = self.matcher.disparity_range
        self._contenders: dict[str, Callable[[np.ndarray, np.ndarray], object]] = {
            OURS: self.matcher,
            "SGBM": create_sgbm(searched, cv2.STEREO_SGBM_MODE_SGBM).compute,
            "SGBM 3WAY": create_sgbm(searched, cv2.STEREO_SGBM_MODE_SGBM_3WAY).compute,
            "StereoBM": cv2.StereoBM.create(searched, 15).compute,
        }
        self._single = StereoMatcher.from_settings(replace(settings, threads=1))

    def median_seconds(
        self, left: np.ndarray, right: np.ndarray, size: tuple[int, int], repeats: int
    ) -> dict[str, float]:
        """`size` is the width and height that the pair is resized to."""
        check_size(size[1], size[0])
        if size[0] <= self.matcher.disparity_range + 16:
            raise SettingError("SGBM needs images wider than the range; raise --size or lower --disparity-range.")
        left, right = (
            cv2.resize(with_channels(view, 1), size, interpolation=cv2.INTER_AREA) for view in checked_pair(left, right)
        )
        turns = [(name, call, self.cores) for name, call in self._contenders.items()]
        turns.append((f"{OURS}, one thread", self._single, 1))
        seconds: dict[str, list[float]] = {name: [] for name, _, _ in turns}
        for _ in range(repeats + 1):
            for name, call, threads in turns:
                cv2.setNumThreads(threads)
                time.sleep(PAUSE_SECONDS)
                start = time.perf_counter()
                call(left, right)
                seconds[name].append(time.perf_counter() - start)
        return {name: median(times[1:]) for name, times in seconds.items()}  # the first call compiles
