import cv2
import numpy as np
import pytest

from gwcnet_ros.training.samples import Sample
from gwcnet_ros.training.scenes import SceneGenerator, camera
from gwcnet_ros.training.scenes.ground import GroundLayout


@pytest.fixture(scope="module")
def scenes():
    return SceneGenerator(texture_copies=1)


def likeness(sample, offset):
    rows, columns = np.indices(sample.left.shape, np.float32)
    left, right = (view - cv2.blur(view, (9, 9)) for view in np.float32([sample.left, sample.right]))
    warped = cv2.remap(right, columns - sample.disparity + np.float32(offset), rows, cv2.INTER_CUBIC)
    return np.corrcoef(left[sample.seen], warped[sample.seen])[0, 1]


def test_the_views_agree_best_at_exactly_the_labelled_disparity(scenes):
    rng = np.random.default_rng(0)
    samples = [scenes(rng, 96, 256, 64, faults=False) for _ in range(80)]
    samples = [sample for sample in samples if sample.seen.mean() > 0.3]
    below, exact, above = (np.array([likeness(sample, offset) for sample in samples]) for offset in (-0.5, 0, 0.5))
    assert exact.mean() > 0.6
    peaks = 0.25 * (below - above) / (below - 2 * exact + above)  # of a parabola, in pixels
    assert abs(np.median(peaks)) < 0.05


def test_pixels_outside_the_right_view_are_unseen(scenes):
    rng = np.random.default_rng(1)
    for _ in range(30):
        sample = scenes(rng, 64, 128, 64)
        assert np.isfinite(sample.disparity).all()
        assert not sample.seen[(np.arange(128) < sample.disparity) | (sample.disparity < 0)].any()


def test_a_seed_gives_the_same_scene(scenes):
    first, again, other = (scenes(np.random.default_rng(seed), 64, 128, 32) for seed in (5, 5, 6))
    assert all(np.array_equal(a, b) for a, b in zip(first, again, strict=True))
    assert not np.array_equal(first.left, other.left)


@pytest.mark.parametrize("fault", [camera.blind, camera.swap, camera.stripes])
def test_pairs_that_cannot_be_matched_lose_their_labels(fault):
    sample = Sample(*np.zeros((2, 32, 64), np.uint8), np.full((32, 64), 9, np.float32), np.ones((32, 64), bool), None)
    fault(np.random.default_rng(0), sample)
    assert (sample.disparity < 0).all()
    assert not sample.seen.any()


def test_a_plain_level_thing_without_ends_is_unknowable_and_a_textured_one_is_not(scenes, monkeypatch):
    def site(layout, limit):
        layout._enclose()
        layout._span(layout._spot())

    monkeypatch.setattr(
        GroundLayout, "site", lambda layout, limit: vars(layout).update(_nearest=1, _depth=6) or site(layout, limit)
    )
    monkeypatch.setattr("gwcnet_ros.training.scenes.generator.GROUND_SHARE", 1)
    rng, shares = np.random.default_rng(2), {True: [], False: []}
    for _ in range(120):
        sample = scenes(rng, 224, 256, 96, faults=False)
        span = (cv2.erode(sample.emphasis, np.ones((3, 3))) > 128)[:, 128:]
        steps = np.abs(cv2.Sobel(cv2.blur(sample.left.astype(np.float32), (5, 5)), -1, 1, 0, ksize=1))[:, 128:]
        if span.sum() > 500 and not 0.05 < np.median(steps[span]) < 3:
            shares[np.median(steps[span]) >= 3].append(sample.seen[:, 128:][span].mean())
    assert np.median(shares[False]) == 0
    assert np.median(shares[True]) > 0.9
