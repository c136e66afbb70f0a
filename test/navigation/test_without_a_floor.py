"""Flat things before a wall, as a drone or an arm sees them."""

import numpy as np
import pytest
from nav2 import CELL, Costmap
from rigs import known_matcher, paste, plane, texture
from rooms import Mount

from gwcnet_ros import DepthSettings, StereoPipeline

MOUNT, BOX = Mount(0.6), texture(480, 640, 1)[:100, :100]


def look(matcher, pair, **settings):
    return StereoPipeline(matcher, DepthSettings(**settings))(*pair, MOUNT.rig)


def known_scene(image):
    """The disparity is given; 0 is unknown."""
    matcher = known_matcher(lambda left: np.where(image, image, np.nan))
    return look(matcher, plane(5))


def test_every_point_is_an_obstacle(matcher):
    frame = look(matcher, plane())
    assert frame.floor is None
    assert len(frame.obstacles) > 0.9 * 60 * 80
    assert frame.obstacles[:, 2] == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("layer", ["obstacle_layer", "voxel_layer"])
def test_a_box_is_marked_and_then_cleared_through_a_wall_beyond_the_depth_limit(matcher, layer):
    costmap = Costmap(layer).update(look(matcher, paste(plane(5), BOX, 190, 270, 50), max_depth=5), MOUNT)
    assert len(costmap.marks()) >= 4
    assert np.abs(costmap.marks() - (1, 0)).max() < 0.2
    frame = look(matcher, plane(5), max_depth=5)
    assert frame.depth[240, 320] == np.inf
    assert not len(costmap.update(frame, MOUNT).marks())


@pytest.mark.parametrize("column", [150, 317, 522])
def test_a_chair_leg_is_marked_and_nothing_clears_its_cell(matcher, column):
    frame = look(matcher, paste(plane(), np.full((250, 8), 30, np.uint8), 115, column, 50))
    where = np.array([1, (320 - column - 4) / 500])
    assert (np.linalg.norm(MOUNT.in_world(frame.obstacles)[:, :2] - where, axis=1) < 0.04).sum() >= 15
    costmap = Costmap("obstacle_layer").update(frame, MOUNT)
    assert not costmap.is_cleared(*where)
    assert costmap.is_cleared(*0.7 * where)
    assert np.abs(costmap.marks() - where).max(axis=1).min() < CELL


def test_a_plain_wall_with_visible_edges_is_marked_and_not_cleared(matcher):
    frame = look(matcher, paste(plane(), np.full((300, 300), 200, np.uint8), 60, 170, 50))
    costmap = Costmap("obstacle_layer").update(frame, MOUNT)
    assert (np.abs(costmap.marks()[:, 0] - 1) < 0.08).sum() >= 2
    assert not any(costmap.is_cleared(1, left) for left in np.linspace(-0.25, 0.25, 11))


def test_no_ray_passes_over_a_large_unknown_patch_but_sky_stops_none():
    image = np.full((480, 640), 5, np.uint8)
    image[300:400, 200:300] = image[:150] = 0
    x, _, z = known_scene(image).clearing.T
    columns = 320 + 500 * x / z
    assert not ((columns > 200) & (columns < 300)).any()
    assert z[columns > 420] == pytest.approx(np.sqrt(20))


def test_a_speck_is_no_obstacle_but_a_cable_is():
    image = np.full((480, 640), 5, np.uint8)
    image[100:105, 100:105], image[301:304, 200:400] = 60, 50
    points = known_scene(image).obstacles
    assert len(points) == 25
    assert points[:, 1:] == pytest.approx(np.tile([(302 - 240) / 500, 1], (25, 1)), abs=0.004)
