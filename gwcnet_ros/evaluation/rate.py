"""The frame rate that this machine reaches, and the settings that would raise it."""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

from gwcnet_ros.evaluation.timing import median_seconds, pair_to_time
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.runtime.selftest import synthetic_pair
from gwcnet_ros.settings import DepthSettings, MatcherSettings
from gwcnet_ros.stereo.images import MIN_SIDE
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline

WANTED_RATE = 10  # Hz
SCALES = 0.75, 0.5, 0.35, 0.25, 0.15, 0.1
RANGE_STEP = 32


class Rate(NamedTuple):
    scale: float
    disparity_range: int
    hertz: float


def measure_rate(settings: MatcherSettings, size: tuple[int, int], scale: float) -> Rate:
    """With depth, the cloud and nav/*."""
    matcher = StereoMatcher.from_settings(settings)
    pipeline = StereoPipeline(matcher, DepthSettings(scale=scale, use_sim_time=True))
    left, right, _ = synthetic_pair(size[1], size[0], matcher.disparity_range)
    pair = pair_to_time(left, right, *size, channels=1)
    rig = StereoRig.from_cameras(*pair.cameras)

    def work() -> object:
        frame = pipeline(pair.left, pair.right, rig)
        return frame.withholds("depth") or (frame.cloud, frame.navigation)

    try:
        work()
        return Rate(scale, matcher.disparity_range, 1 / median_seconds(work))
    finally:
        matcher.close()


def faster_rate(slow: Rate, settings: MatcherSettings, size: tuple[int, int]) -> Rate | None:
    """The largest of SCALES that reaches WANTED_RATE, with a range that sees as near as before."""
    for scale in SCALES:
        shrink = scale / slow.scale
        # At best, the work falls with the pixels and with the range.
        if shrink >= 1 or slow.hertz / shrink**3 < WANTED_RATE or scale * min(size) < MIN_SIDE:
            continue
        disparity_range = RANGE_STEP * ceil(slow.disparity_range * shrink / RANGE_STEP)
        rate = measure_rate(replace(settings, disparity_range=disparity_range), size, scale)
        if rate.hertz >= WANTED_RATE:
            return rate
    return None
