"""Whatever the matcher answers, navigation gives finite points ahead of the camera."""

from dataclasses import replace

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import known_matcher

from gwcnet_ros import Camera, DepthSettings, StereoPipeline, StereoRig


def patchwork(rng, height, width, low, high):
    patches = rng.uniform(low, high, rng.integers(1, 12, 2)).astype(np.float32)
    return cv2.resize(patches, (width, height), interpolation=int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR])))


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(32, 300), st.integers(32, 420), st.sampled_from(["tx", "ty"]))
def test_any_disparity_on_any_size_of_image(seed, height, width, baseline):
    rng = np.random.default_rng(seed)
    camera = Camera(width, height, *[rng.uniform(0.3, 1.5) * max(width, height)] * 2, width / 2, height / 2)
    rig = StereoRig.from_cameras(camera, replace(camera, **{baseline: -0.1 * camera.fx}))

    def answer(left):
        floor = (np.arange(len(left))[:, None] - rng.uniform(-0.2, 0.8) * len(left)) * rng.uniform(0, 0.7)
        disparity = np.maximum(floor, patchwork(rng, *left.shape, -250, 190)).clip(0, 190)
        return np.where(patchwork(rng, *left.shape, -1, rng.uniform(0, 4)) > 0, disparity, np.nan)

    pipeline = StereoPipeline(known_matcher(answer), DepthSettings(nav_min_valid=0))
    for _ in range(3):
        texture = patchwork(rng, height, width, -60, 60).clip(0) * rng.standard_normal((2, height, width))
        frame = pipeline(*(texture + patchwork(rng, height, width, 0, 255)).clip(0, 255).astype(np.uint8), rig)
        if not frame.withholds("obstacles"):
            for points in (frame.obstacles, frame.clearing):
                assert (points.dtype, points.shape[1:]) == (np.float32, (3,))
                assert np.isfinite(points).all()
                assert (points[:, 2] > -1).all()
