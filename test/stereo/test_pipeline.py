from dataclasses import replace

import numpy as np
import pytest
from rigs import LEFT, RIGHT, known_matcher

from gwcnet_ros import DepthSettings, StereoPipeline, StereoRig
from gwcnet_ros.errors import InputError

RIG = StereoRig.from_cameras(LEFT, RIGHT)
IMAGE = np.zeros((480, 640), np.uint8)


@pytest.mark.parametrize(("disparity", "depth"), [(25, 2), (0, np.inf), (5, np.inf), (100, -np.inf)])
def test_depth_follows_rep_117(disparity, depth):
    frame = StereoPipeline(known_matcher(disparity), DepthSettings(min_depth=0.6, max_depth=5))(IMAGE, IMAGE, RIG)
    assert frame.depth[9, 300] == depth
    assert np.isnan(frame.depth[:, :disparity]).all()
    assert np.isnan(frame.cloud[9, 300, :3]).all() == np.isinf(depth)


@pytest.mark.parametrize(("shift", "expected"), [(35, 25), (9.5, 0), (5, -1)])
def test_a_match_beyond_infinity_is_invalid_unless_it_is_rounding(shift, expected):
    frame = StereoPipeline(known_matcher(shift))(IMAGE, IMAGE, StereoRig.from_cameras(LEFT, replace(RIGHT, cx=310)))
    assert frame.disparity[9, 300] == expected


def test_without_a_rig_there_is_a_picture_but_no_depth():
    frame = StereoPipeline(known_matcher())(IMAGE, IMAGE)
    assert not frame.disparity_color[:, :25].any()
    assert frame.disparity_color[:, 25:].any(axis=2).all()
    with pytest.raises(InputError, match="calibration"):
        _ = frame.depth


def test_the_pictures_scale_is_fixed_from_blue_to_red():
    far, near = (StereoPipeline(known_matcher(d))(IMAGE, IMAGE).disparity_color[9, 300] for d in (4, 170))
    assert (far.argmax(), near.argmax()) == (2, 0)
