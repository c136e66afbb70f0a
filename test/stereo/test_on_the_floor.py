"""What a ground robot could hit must not read as free space, and paint must not read as an obstacle."""

import cv2
import numpy as np
import pytest
from rooms import Face, Mount, box, panel, room, textured

from gwcnet_ros import StereoPipeline
from gwcnet_ros.evaluation.metrics import score_pair
from gwcnet_ros.evaluation.sample import sample_pair

MOUNT = Mount()
# Distance and height in metres, and grey level.
BARS = [(1.0, 0.1, 60), (1.0, 0.1, 190), (0.9, 0.06, 125), (1.4, 0.14, 30), (1.8, 0.1, 230)]


def shaded(level, tall):
    return lambda u, v: level * (0.6 + 0.4 * np.sin(np.pi * v / tall))


def seen(matcher, *things):
    view = MOUNT.look(room(*things))
    return view, StereoPipeline(matcher)(view.left, view.right, MOUNT.rig)


def marks(frame):
    points = MOUNT.in_world(frame.obstacles)
    return points[points[:, 2] > 0.05]


def assert_not_seen_through(view, frame, distance, half_width=8.0):
    thing = view.names == "thing"
    assert (frame.depth > 1.2 * view.depth)[thing].mean() < 0.02
    ends = MOUNT.in_world(frame.clearing)
    assert not ((ends[:, 0] > distance) & (np.abs(ends[:, 1]) * distance < half_width * ends[:, 0])).any()
    elsewhere = cv2.dilate(thing.view(np.uint8), np.ones((41, 41), np.uint8)) == 0
    assert np.isfinite(frame.depth[elsewhere]).mean() > 0.7


def assert_marked_along(frame, distance, half_width):
    points = marks(frame)
    places = points[np.abs(points[:, 0] - distance) < 0.12, 1]
    assert np.histogram(places, np.arange(-half_width, half_width, 0.1))[0].all()


@pytest.mark.parametrize(("distance", "tall", "grey"), BARS)
@pytest.mark.parametrize("kind", ["plain", "shaded", "tilted"])
def test_a_rail_without_ends_is_not_seen_through(matcher, distance, tall, grey, kind):
    paint = shaded(grey, tall) if kind == "shaded" else grey
    rail = panel(distance, 3, -3, 0.3 - tall / 2, 0.3 + tall / 2, paint, tilt=2 * (kind == "tilted"))
    assert_not_seen_through(*seen(matcher, rail), distance)


@pytest.mark.parametrize(("distance", "tall", "grey"), BARS)
@pytest.mark.parametrize("kind", ["posts", "table"])
def test_a_rail_with_ends_is_marked_along_its_length(matcher, distance, tall, grey, kind):
    half, low = 0.45 * distance, 0.3 - tall / 2
    if kind == "posts":
        bar = [panel(distance, half, -half, low, low + tall, grey)]
        legs = [panel(distance - 0.01, y + 0.02, y - 0.02, 0, 0.45, 0.7 * grey, "leg") for y in (-half, half)]
    else:
        bar = box(distance, 0, (0.5, 2 * half, tall), grey, low)
        legs = [
            face for y in (-0.9, 0.9) for face in box(distance + 0.03, y * half, (0.04, 0.04, low), grey, name="leg")
        ]
    view, frame = seen(matcher, *bar, *legs)
    assert_not_seen_through(view, frame, distance, half)
    assert_marked_along(frame, distance, half)


@pytest.mark.parametrize(("distance", "tall", "grey"), BARS)
@pytest.mark.parametrize("deep", [0.002, 0.12])
def test_a_kerb_is_not_seen_through(matcher, distance, tall, grey, deep):
    assert_not_seen_through(*seen(matcher, *box(distance, 0, (deep, 6, tall), grey)), distance)


@pytest.mark.parametrize(("distance", "tall", "grey"), BARS)
@pytest.mark.parametrize("kind", ["stripe", "short stripe", "shadow"])
def test_paint_that_looks_like_a_kerb_is_not_marked(matcher, distance, tall, grey, kind):
    deep, half = distance * tall / (MOUNT.height - tall), 0.35 * distance if kind == "short stripe" else 3
    paint = textured(1, 0.4, 50) if kind == "shadow" else grey
    _, frame = seen(matcher, Face((distance, half, 1e-4), (0, -2 * half, 0), (deep, 0, 0), paint))
    assert not (marks(frame)[:, 0] < 3).any()


@pytest.mark.parametrize(
    ("distance", "pitch", "grey"),
    [(1.5, 0.03, 220), (1.5, 0.03, 40), (1.1, 0.04, 180), (2.0, 0.05, 70), (1.3, 0.08, 230)],
)
@pytest.mark.parametrize("half_width", [0.5, 3])
@pytest.mark.parametrize("kind", ["pickets", "ribs"])
def test_bars_that_repeat_are_not_seen_through(matcher, distance, pitch, grey, half_width, kind):
    def ribs(u, v):
        return 0.7 * grey + 0.3 * grey * np.sin(2 * np.pi * u / pitch)

    look = {"paint": ribs} if kind == "ribs" else {"paint": grey, "holes": lambda u, v: u % pitch > pitch / 2}
    fence = panel(distance, half_width, -half_width, 0, 0.8, **look)
    assert_not_seen_through(*seen(matcher, fence), distance, half_width)


@pytest.mark.parametrize(("distance", "pitch"), [(3.0, 0.4), (2.5, 0.23), (2.0, 0.3), (3.6, 0.55), (3.0, 0.16)])
@pytest.mark.parametrize(("bars", "panels", "noise"), [(30, 215, 0), (30, 215, 2), (230, 120, 0)])
def test_panelled_doors_are_not_seen_nearer(matcher, distance, pitch, bars, panels, noise):
    def paint(u, v):
        return np.where((u % pitch < 0.06) | (v % 0.55 < 0.03), np.float32(bars), np.float32(panels))

    view = MOUNT.look(room(panel(distance, 1.3, -1.3, 0, 2.2, paint)), noise)
    frame = StereoPipeline(matcher)(view.left, view.right, MOUNT.rig)
    assert not (marks(frame)[:, 0] < 1).any()


@pytest.mark.parametrize("length", [9, 17, 25])
@pytest.mark.parametrize("down", [False, True])
def test_motion_blur_lowers_the_share_kept_rather_than_its_quality(matcher, length, down):
    left, right, _, truth = sample_pair()
    blurred = [cv2.blur(view, (1, length) if down else (length, 1)) for view in (left, right)]
    sharp, shaken = (score_pair(r.disparity, r.valid, truth) for r in (matcher(left, right), matcher(*blurred)))
    assert not shaken.kept["bad-2"] > 3 * sharp.kept["bad-2"]
