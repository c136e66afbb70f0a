import numpy as np
import pytest

from gwcnet_ros.streams.rate_limit import RateLimit


@pytest.mark.parametrize(
    ("camera", "limit", "rate"), [(30, 10, 10), (15, 10, 10), (10, 10, 10), (5, 10, 5), (30, 0, 30)]
)
def test_the_mean_rate_holds_when_stamps_jitter(camera, limit, rate):
    stamps, limiter = (
        np.arange(20 * camera) / camera + np.random.default_rng(0).normal(1e9, 1e-3, 20 * camera),
        RateLimit(),
    )
    assert sum(limiter.admits(stamp, limit) for stamp in stamps) == pytest.approx(20 * rate, abs=1)


def test_neither_a_clock_that_restarts_nor_a_raised_limit_leaves_a_gap():
    limiter = RateLimit()
    steps = [(100, 0.1), (101, 0.1), (1, 0.1), (2, 0.1), (3, 10)]
    assert [limiter.admits(*step) for step in steps] == [True, False, True, False, True]
