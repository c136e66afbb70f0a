from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import LEFT, RIGHT, plane

from gwcnet_ros import StereoRig
from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.stereo.alignment import measure_alignment
from gwcnet_ros.stereo.views import Views

SAMPLE = sample_pair()[:2]
PAIRS = {"plane": plane(), "real": SAMPLE, "large": [cv2.resize(view, None, fx=2.5, fy=2.5) for view in SAMPLE]}


def moved(image, down=0.0, degrees=0.0):
    matrix = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), degrees, 1) + np.array(
        [[0, 0, 0], [0, 0, down]]
    )
    return cv2.warpAffine(image, matrix, image.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("offset", [-8, -2.7, 0, 0.4, 1.5, 5])
def test_a_vertical_offset_is_measured_within_half_a_pixel(name, offset):
    left, right = PAIRS[name]
    alignment = measure_alignment(Views(left, moved(right, offset) // 2, None))
    assert alignment.offset == pytest.approx(offset, abs=0.5)
    assert (bool(alignment.error), bool(alignment.warning), alignment.swapped) == (
        abs(offset) > 2,
        offset == 1.5,
        False,
    )


@pytest.mark.parametrize("name", PAIRS)
def test_swapped_and_twisted_pairs_are_named(name):
    left, right = PAIRS[name]
    assert "swapped" in measure_alignment(Views(right, left, None)).error
    assert "`rectify`" in measure_alignment(Views(left, moved(right, degrees=2), None)).error


@pytest.mark.parametrize(("shift", "right_cx"), [(0, 320), (-1, 320), (1.5, 320), (-20, 345)])
def test_a_scene_that_is_all_far_away_raises_no_alarm(shift, right_cx):
    alignment = measure_alignment(Views(*plane(shift), StereoRig.from_cameras(LEFT, replace(RIGHT, cx=right_cx))))
    assert (alignment.error, alignment.warning) == ("", "")


def test_images_with_nothing_in_common_give_no_verdict():
    noise = np.random.default_rng(0).integers(0, 256, (2, 480, 640), np.uint8)
    tiles = np.tile(noise[0, :24, :24], (20, 30))
    for left, right in (
        noise,
        0 * noise,
        noise[:, :32, :32],
        (SAMPLE[0], SAMPLE[1][::-1]),
        (tiles, np.roll(tiles, -20, 1)),
    ):
        assert measure_alignment(Views(left, right, None)) is None
