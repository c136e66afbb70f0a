import numpy as np
import pytest

from gwcnet_ros.evaluation.metrics import average, score_pair
from gwcnet_ros.evaluation.sgbm import fill_holes


def test_metrics_cover_labelled_pixels_under_192():
    truth = np.float32([[10, 10, 10, 100, np.nan, 192]])
    score = score_pair(truth + np.float32([1, 2.5, -4, 4.5, 0, 50]), np.array([[1, 1, 0, 1, 1, 1]], bool), truth)
    assert score.dense == {"EPE": 3, "bad-1": 75, "bad-2": 75, "bad-3": 50, "D1": 25}
    assert (score.kept["bad-3"], score.kept["D1"], score.kept_percent) == (pytest.approx(100 / 3), 0, 75)


def test_each_image_counts_once_and_an_empty_one_has_no_kept_error():
    small, large = np.full((1, 1), 5.0), np.full((9, 9), 5.0)
    mean = average([score_pair(small + 4, small < 0, small), score_pair(large + 2, large > 0, large)])
    assert (mean.dense["EPE"], mean.kept["EPE"], mean.kept_percent) == (3, 2, 50)


def test_holes_take_the_farther_neighbour_in_their_row():
    disparity = np.float32([[-1, 9, -1, -1, 4, -1], [-1] * 6])
    assert fill_holes(disparity, disparity >= 0).tolist() == [[9, 9, 4, 4, 4, 4], [0] * 6]
