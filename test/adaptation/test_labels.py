import cv2
import numpy as np
import pytest
from rigs import paste, plane, texture

from gwcnet_ros import StereoMatcher
from gwcnet_ros.adaptation.labels import label
from gwcnet_ros.adaptation.verdict import compare
from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.stereo.images import with_channels
from gwcnet_ros.stereo.matcher import StereoResult


def test_what_both_views_show_is_labelled_and_the_rest_is_doubted():
    pair = paste(plane(10, 320, 192), texture(80, 80, seed=1), 50, 150, 34)
    own, mirrored = label(StereoMatcher("gwcnet-hd", disparity_range=64), *pair)
    for labelled, start in ((own, 150), (mirrored, 320 - 116 - 80)):
        box, hidden = np.s_[55:125, start + 5 : start + 75], np.s_[55:125, start - 21 : start - 3]
        assert np.abs(labelled.disparity[box] - 34).max() < 1
        assert np.median(labelled.disparity[:40]) == pytest.approx(10, abs=0.2)
        assert labelled.doubt[box].mean() < 0.02
        assert labelled.doubt[hidden].mean() > 0.95
        assert labelled.doubt[:, :9].all()


class Smeared(StereoMatcher):
    def __call__(self, left, right):
        result = super().__call__(left, right)
        return StereoResult(cv2.blur(result.disparity, (15, 15)), result.confidence, result.valid)


def test_the_verdict_prefers_the_model_with_less_error():
    pairs = [[with_channels(view, 1) for view in sample_pair()[:2]]]
    good, bad = StereoMatcher(disparity_range=64), Smeared(disparity_range=64)
    for models, verdict in (((bad, good), "helped"), ((good, bad), "did harm"), ((good, good), "no clear difference")):
        assert verdict in compare(models, pairs)[0]
