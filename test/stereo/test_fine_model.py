"""What gwcnet-hd must do better than gwcnet-rt."""

import numpy as np
import pytest
from rigs import paste, plane

from gwcnet_ros import StereoMatcher
from gwcnet_ros.evaluation.metrics import score_pair
from gwcnet_ros.evaluation.sample import sample_pair


@pytest.fixture(scope="module")
def fine():
    return StereoMatcher("gwcnet-hd", disparity_range=64)


@pytest.mark.parametrize("grey", [30, 215])
def test_poles_of_four_pixels_are_found(fine, grey):
    pair, columns = plane(), (100, 201, 322, 463, 605)
    for column in columns:
        paste(pair, np.full((250, 4), grey, np.uint8), 115, column, 50)
    result = fine(*pair)
    found = result.valid & (np.abs(result.disparity - 50) <= 2)
    assert min(found[115:365, column : column + 4].any(axis=1).mean() for column in columns) >= 0.9


def test_a_real_pair_has_less_error(fine, matcher):
    left, right, _, truth = sample_pair()
    ours, coarse = (score_pair(r.disparity, r.valid, truth) for r in (fine(left, right), matcher(left, right)))
    assert ours.dense["bad-2"] < 0.85 * coarse.dense["bad-2"]
    assert ours.kept["bad-2"] < 0.8 * coarse.kept["bad-2"]
    assert ours.kept_percent > coarse.kept_percent
