"""A camera at any height and pitch over a floor, through the real model."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nav2 import Costmap
from rigs import LEFT, known_matcher, plane
from rooms import MOUNTS, Mount, box, floor, panel, room, textured, wall

from gwcnet_ros import DepthSettings, StereoPipeline
from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import FaultKind

each_mount = pytest.mark.parametrize("mount", MOUNTS, ids=str)


def first_frame(matcher, mount, faces, **settings):
    return mount.frame(StereoPipeline(matcher, DepthSettings(**settings)), faces)


def kinds(frame):
    return [fault.kind for fault in frame.faults]


@given(st.floats(0.15, 1.2), st.floats(0, 30), st.floats(-10, 10))
def test_height_pitch_and_roll_are_measured(height, pitch, roll):
    mount = Mount(height, pitch, roll, baseline=0.05)
    rows, columns = np.indices((480, 640))
    rays = np.dstack([(columns - LEFT.cx) / LEFT.fx, (rows - LEFT.cy) / LEFT.fy, np.ones(rows.shape)])
    disparity = (-rays @ mount.axes[2] * 25 / height).clip(2)
    found = StereoPipeline(known_matcher(lambda _: disparity))(*plane(2), mount.rig).floor
    assert (found.height, found.pitch, found.roll) == pytest.approx((height, pitch, roll), abs=0.15)
    assert found.height == pytest.approx(height, rel=0.01)


@each_mount
def test_a_rocking_robot_with_a_wrong_tf_marks_a_low_box_and_no_floor(matcher, mount):
    distance = max(1.5, mount.floor_from + 0.15)
    faces, pipeline = room(*box(distance, 0, (0.2, 0.25, 0.06), textured(3))), StereoPipeline(matcher)
    for error in (-3, 3):
        costmap = Costmap()
        for rock in (0, 2, -2):
            frame = mount.moved(pitch=mount.pitch + rock).frame(pipeline, faces)
            assert (frame.floor.height, frame.floor.pitch) == pytest.approx((mount.height, mount.pitch + rock), abs=0.2)
            points = mount.moved(pitch=mount.pitch + rock).in_world(frame.obstacles)
            assert (np.abs(points[points[:, 0] < 3.3, :2] - (distance + 0.1, 0)) < 0.25).all()
            costmap.update(frame, mount.moved(pitch=mount.pitch + rock + error))
        assert len(costmap.marks()) >= 3 or np.hypot(distance, mount.height) > 2.5
        assert (points[:, 0] < 3.3).sum() >= 3


@each_mount
@pytest.mark.parametrize("degrees", [5, -5])
def test_a_ramp_is_floor_and_a_box_on_it_is_not(matcher, mount, degrees):
    slope, start = np.tan(np.radians(degrees)), max(mount.floor_from + 0.3, 0.8)
    run = min(1.5, 6 * mount.height)
    ramp = [floor(end=start), floor(textured(4), start, start + run, slope=slope)]
    ramp += [floor(start=start + run, height=run * slope), wall(7)]
    assert (
        np.linalg.norm(first_frame(matcher, mount, ramp).obstacles, axis=1).min(initial=9) > 3
    )  # costmaps stop at 2.5
    thing = box(
        start + 0.6,
        0,
        (0.2, 0.25, 0.07 + 0.03 * mount.height),
        textured(3),
        min(0.6 * slope, 0.8 * slope) + 0.008 * (slope < 0),
    )
    points = mount.in_world(first_frame(matcher, mount, ramp + thing).obstacles)
    points = points[np.linalg.norm(points[:, :2], axis=1) < max(3, start + 1)]
    assert len(points) >= 3
    assert (np.abs(points[:, :2] - (start + 0.7, 0)) < 0.25).all()


@each_mount
def test_the_edge_of_a_drop_is_marked_and_nothing_beyond_it_is_cleared(matcher, mount):
    edge = max(1.2, mount.floor_from + 0.5)
    frame = first_frame(matcher, mount, [floor(end=edge), floor(textured(4), height=-0.15), wall(7)])
    marks, ends = mount.in_world(frame.obstacles), mount.in_world(frame.clearing)
    marks = marks[marks[:, 2] > 0.05]
    assert np.histogram(marks[np.abs(marks[:, 0] / edge - 0.92) < 0.1, 1], np.arange(-0.4, 0.41, 0.1))[0].all()
    assert marks[:, 0].min() > 0.8 * edge
    assert 0.7 * edge < ends[:, 0].max() < edge


@pytest.mark.parametrize("name", ["voxel_layer", "obstacle_layer"])
@pytest.mark.parametrize("mount", [Mount(0.6), Mount(0.25, 10), Mount(1.2, 30)], ids=str)
def test_a_step_that_has_gone_under_the_view_stays_marked(matcher, mount, name):
    step = mount.floor_from + 0.4
    faces, pipeline = room(*box(step, 0, (0.15, 0.5, 0.1), textured(3))), StereoPipeline(matcher)
    costmap = Costmap(name)
    for x in np.arange(0, step - 0.1, 0.05 * max(step, 1)):
        costmap.update(mount.moved(x=x).frame(pipeline, faces), mount.moved(x=x))
    on_it = costmap.marks()[np.abs(costmap.marks()[:, 0] - step - 0.03) < 0.09]
    assert np.histogram(on_it[:, 1], np.arange(-0.2, 0.21, 0.1))[0].all()


@pytest.mark.parametrize("with_floor_beside", [False, True])
def test_a_table_top_is_not_taken_for_the_floor(matcher, with_floor_beside):
    mount, width = Mount(1.2, 30), 0.3 if with_floor_beside else 4
    frame = first_frame(matcher, mount, room(*box(0.1, 0, (1.2, width, 0.04), textured(3), 0.7)))
    assert frame.floor.height == pytest.approx(1.2, abs=0.03) if with_floor_beside else frame.floor is None
    assert (np.abs(mount.in_world(frame.obstacles)[:, 2] - 0.74) < 0.02).sum() > 500


def test_a_table_that_comes_to_fill_the_view_is_not_either(matcher):
    mount, pipeline = Mount(1.2, 30), StereoPipeline(matcher)
    faces = room(*box(2, 0, (1.9, 6, 0.04), textured(3), 0.7))
    for x in (*np.linspace(0, 1.8, 8), *[1.8] * 8):
        frame = mount.moved(x=x).frame(pipeline, faces)
        assert frame.floor.height == pytest.approx(1.2, abs=0.03)
    assert len(frame.obstacles) > 3000


@pytest.mark.parametrize("mount", [MOUNTS[0], *MOUNTS[2:]], ids=str)
def test_a_mask_hides_the_robots_body(matcher, mount, tmp_path):
    view, mask = mount.look([floor(), wall(7)]), np.full((240, 320), 255, np.uint8)
    bare = StereoPipeline(matcher)(view.left, view.right, mount.rig)
    view.left[360:] = view.right[360:] = 25
    mask[180:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    masked, unmasked = (
        StereoPipeline(matcher, DepthSettings(mask=name))(view.left, view.right, mount.rig)
        for name in (str(tmp_path / "mask.png"), "")
    )
    cleared = [Costmap().update(frame, mount).cleared for frame in (bare, masked, unmasked)]
    assert (cleared[0] & cleared[1]).sum() > 0.9 * cleared[0].sum() > 1000
    assert (masked.faults, np.isnan(masked.depth[360:]).all(), masked.match.confidence[360:].any()) == ((), True, False)
    assert masked.valid_share > 0.85
    assert (cleared[2].sum() < 50, kinds(unmasked)) == (True, [FaultKind.LITTLE_CLEARED])
    assert "`mask`" in str(unmasked.faults[0])


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (np.zeros((480, 640), np.uint8), "white everywhere"),
        (plane()[0], "white everywhere"),
        (~np.eye(99, dtype="u1"), "99x99"),
    ],
    ids=["black", "a photograph", "another shape"],
)
def test_a_picture_that_is_no_mask_is_refused(tmp_path, picture, cause):
    cv2.imwrite(str(tmp_path / "mask.png"), picture)
    with pytest.raises(InputError, match=cause):
        StereoPipeline(known_matcher(), DepthSettings(mask=str(tmp_path / "mask.png")))(*plane())


@each_mount
def test_an_invalid_pixels_estimate_changes_nothing(mount):
    view = mount.look(room())
    sound = 50 / view.depth
    spoilt = sound.copy()
    spoilt[302, 322] = 150
    before, after = (
        StereoPipeline(known_matcher(lambda _, each=each: each))(view.left, view.right, mount.rig)
        for each in (sound, spoilt)
    )
    assert np.isnan(after.depth[302, 322])
    assert after.clearing == pytest.approx(before.clearing, abs=0.04)
    assert len(after.clearing) > 1000


@each_mount
@pytest.mark.parametrize("beyond", [0.15, 1.0])
def test_the_floor_before_a_plain_wall_is_cleared_and_its_foot_is_marked(matcher, mount, beyond):
    distance = max(1.1 * mount.floor_from + beyond, 0.7) + 1.2 * (beyond == 1 and mount.height < 0.5)
    frame = first_frame(matcher, mount, [floor(), wall(distance, 170)])
    marks, ends = mount.in_world(frame.obstacles), mount.in_world(frame.clearing)
    marks = marks[marks[:, 2] > 0.05]
    assert np.histogram(marks[np.abs(marks[:, 0] - distance) < 0.17 * distance, 1] / distance, 6, (-0.4, 0.4))[0].all()
    assert marks[:, 0].min() > 0.8 * distance
    assert 0.85 * distance - 0.15 < np.percentile(ends[:, 0], 70) <= ends[:, 0].max() < distance


@pytest.mark.parametrize("distance", [1.0, 1.5])
def test_a_plank_of_nearly_the_floors_grey_is_marked_by_its_step_in_depth(distance):
    mount = Mount(0.3)
    view = mount.look([floor(120), wall(7), panel(distance, 0.5, -0.5, 0, 0.08, 124)])
    frame = StereoPipeline(known_matcher(lambda _: 50 / view.depth))(view.left, view.right, mount.rig)
    points = mount.in_world(frame.obstacles)
    assert np.histogram(points[np.abs(points[:, 0] - distance) < 0.05, 1], np.arange(-0.4, 0.41, 0.1))[0].all()


def test_a_speck_needs_two_frames_while_a_thing_is_marked_in_a_fast_turn(matcher):
    mount, pipeline = Mount(0.3), StereoPipeline(matcher)
    speck = room(panel(1.5, 0.03, -0.03, 0.3, 0.36, textured(3, 1.5, 200)))

    def is_marked(faces, yaw=0.0):
        return bool((np.linalg.norm(mount.moved(yaw=yaw).frame(pipeline, faces).obstacles, axis=1) < 2).any())

    assert [is_marked(faces) for faces in (speck, room(), speck, room())] == [True, False, False, False]
    assert [is_marked(speck, yaw) for yaw in np.degrees([-0.3, -0.15, 0, 0.15])] == [False, True, True, True]
