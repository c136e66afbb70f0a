"""Times whole calls of the matcher and of OpenCV's matchers, taking turns on the same pair."""

import platform
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np

from gwcnet_ros.errors import SettingError
from gwcnet_ros.evaluation.sample import CalibratedPair
from gwcnet_ros.evaluation.sgbm import create_sgbm
from gwcnet_ros.rig.lens import Camera
from gwcnet_ros.stereo.images import check_size, checked_pair, with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.views import resize

OURS = "gwcnet"
# Thread pools spin for a moment after their work, which would tax the next method.
PAUSE_SECONDS = 0.01
TIMING_SECONDS, TIMING_CALLS = 2.0, 20


def processor_name() -> str:
    named = re.search(r"^model name\s*:\s*(.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return named[1] if named else platform.machine()


def pair_to_time(left: np.ndarray, right: np.ndarray, width: int, height: int, channels: int) -> CalibratedPair:
    """The views at another size, with a typical robot's rig and no truth."""
    check_size(height, width)
    left, right = (resize(with_channels(view, channels), width, height) for view in checked_pair(left, right))
    camera = Camera(width, height, 0.8 * width, 0.8 * width, width / 2, height / 2)
    return CalibratedPair(left, right, (camera, replace(camera, tx=-0.1 * camera.fx)), np.empty(0))


def median_seconds(call: Callable[[], object]) -> float:
    seconds: list[float] = []
    while len(seconds) < TIMING_CALLS and sum(seconds) < TIMING_SECONDS:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def time_matchers(matcher: StereoMatcher, left: np.ndarray, right: np.ndarray, repeats: int) -> dict[str, float]:
    """Median seconds. OpenCV's get as many threads as ours, and make colour images grey, as stereo_image_proc does."""
    searched, cores = matcher.disparity_range, matcher.settings.threads
    if left.shape[1] <= searched + 16:
        raise SettingError("SGBM needs images wider than the range; raise --size or lower --disparity-range.")

    def in_grey(theirs: Any) -> Callable[[np.ndarray, np.ndarray], object]:
        return lambda left, right: theirs.compute(with_channels(left, 1), with_channels(right, 1))

    turns: list[tuple[str, Callable[[np.ndarray, np.ndarray], object], int]] = [
        (OURS, matcher, cores),
        ("SGBM", in_grey(create_sgbm(searched, cv2.STEREO_SGBM_MODE_SGBM)), cores),
        ("SGBM 3WAY", in_grey(create_sgbm(searched, cv2.STEREO_SGBM_MODE_SGBM_3WAY)), cores),
        ("StereoBM", in_grey(cv2.StereoBM.create(searched, 15)), cores),
    ]
    if not matcher.backend.uses_gpu:
        turns.append((f"{OURS}, one thread", StereoMatcher.from_settings(replace(matcher.settings, threads=1)), 1))
    seconds: dict[str, list[float]] = {name: [] for name, _, _ in turns}
    for _ in range(repeats + 1):
        for name, call, threads in turns:
            cv2.setNumThreads(threads)
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            call(left, right)
            seconds[name].append(time.perf_counter() - start)
    return {name: median(times[1:]) for name, times in seconds.items()}  # the first call compiles
