import numpy as np
import pytest
from rooms import MOUNTS, Mount, box, room, textured

from gwcnet_ros import StereoMatcher, StereoPipeline
from gwcnet_ros.faults import FaultKind

THINGS = {"post": (0.04, 50), "leg": (0.12, textured(3)), "plain leg": (0.12, 200)}


def upright(name, x, y):
    width, paint = THINGS[name]
    return box(x, y, (width, width, 2), paint)


def assert_in_the_way(frame, mount, x, y):
    marks, ends = mount.in_world(frame.obstacles), mount.in_world(frame.clearing)
    on_it = (marks[:, 0] < x + 0.04) & (np.abs(marks[:, 1] - y) < 0.15) & (marks[:, 2] > 0.05)
    assert on_it.sum() >= 3, x - mount.x
    aside = np.abs((ends[:, 1] - mount.y) * (x - mount.x) / (ends[:, 0] - mount.x + 1e-6) - y)
    assert not ((ends[:, 0] > x) & (aside < 0.02)).any()


@pytest.mark.parametrize(
    ("mount", "name", "y"),
    list(zip(MOUNTS, [*THINGS, *THINGS], [0, -0.05, 0.02, -0.05, 0, -0.1], strict=False)),
    ids=str,
)
def test_a_thing_stays_marked_until_it_touches_the_lens_and_no_longer_than_it_stays(matcher, mount, name, y):
    pipeline, faces = StereoPipeline(matcher), room(*upright(name, 0.5, y))
    for x in np.arange(0, 0.495, 0.03):
        assert_in_the_way(mount.moved(x=x).frame(pipeline, faces), mount.moved(x=x), 0.5, y)
    nearest = [mount.frame(pipeline, room()).obstacles[:, 2].min(initial=9) for _ in range(10)]
    assert nearest[-1] > 2


@pytest.mark.parametrize("mount", MOUNTS[::2], ids=str)
@pytest.mark.parametrize("name", THINGS)
def test_a_thing_that_steps_in_is_marked_and_has_a_depth_of_minus_infinity(matcher, mount, name):
    pipeline = StereoPipeline(matcher)
    assert mount.frame(pipeline, room()).obstacles[:, 2].min(initial=9) > 2
    view = mount.look(room(*upright(name, 0.2, -0.03)))
    frame = pipeline(view.left, view.right, mount.rig)
    assert_in_the_way(frame, mount, 0.2, -0.03)
    assert FaultKind.TOO_NEAR in [fault.kind for fault in frame.faults]
    # A plain thing can be matched only at its outline.
    assert np.isneginf(frame.depth[view.depth < 0.26]).mean() > (0.05 if name == "plain leg" else 0.1)
    assert np.isneginf(frame.depth[view.depth > 0.3]).mean() < 0.02


def test_a_door_frame_that_passes_close_by_leaves_no_mark_ahead():
    mount, pipeline = Mount(0.3), StereoPipeline(StereoMatcher(disparity_range=64))
    faces = room(*(face for y in (-0.5, 0.45) for face in upright("leg", 1.3, y)))
    for x in np.arange(0, 1, 0.06):
        marks = mount.moved(x=x).in_world(mount.moved(x=x).frame(pipeline, faces).obstacles)
        assert not ((marks[:, 0] < 3) & (np.abs(marks[:, 1]) < 0.25)).any(), x
