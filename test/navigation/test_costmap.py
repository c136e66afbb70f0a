"""The nav/* clouds on a costmap that follows Nav2's ObstacleLayer, with the settings that we ship."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from rigs import LEFT, RIGHT, known_matcher, paste, plane, texture
from streaming import floats, run

from gwcnet_ros.streams.outputs import OUTPUTS

NAV2 = Path(__file__).parents[2] / "config/nav2"
CELL, SIDE, CAMERA_HEIGHT = 0.05, 240, 0.3
BOX = texture(480, 640, 1)[:100, :100]


def layer(name):
    return yaml.safe_load((NAV2 / name).read_text())["local_costmap"]["local_costmap"]["ros__parameters"][
        "stereo_layer"
    ]


class Costmap:
    """Clears along each ray in 2D, whatever its height, then marks. The camera is level, and faces along x."""

    def __init__(self, origin=(0.025, 0.025)):
        settings, self.origin = layer("obstacle_layer.yaml"), np.array(origin)
        self.sources = [settings[name] for name in settings["observation_sources"].split()]
        self.lethal, self.cleared = np.zeros((2, SIDE, SIDE), np.uint8)

    def cell(self, forward, left):
        return tuple(int(index) for index in np.floor((self.origin + np.array([forward, left])) / CELL + SIDE / 2))

    def update(self, out):
        self.cleared[:] = 0
        for source in sorted(self.sources, key=lambda source: source["marking"]):
            right, down, forward = floats(out[source["topic"].removeprefix("/stereo/")])[0].T
            height = CAMERA_HEIGHT - down
            inside = (source["min_obstacle_height"] <= height) & (height <= source["max_obstacle_height"])
            for point in np.c_[forward, -right][inside]:
                distance = np.hypot(*point)
                if source["clearing"]:
                    end = self.cell(*point * min(1, source["raytrace_max_range"] / distance))
                    cv2.line(self.cleared, self.cell(0, 0)[::-1], end[::-1], 1)
                elif distance <= source["obstacle_max_range"]:
                    self.lethal[self.cell(*point)] = 1
            if source["clearing"]:
                self.lethal &= 1 - self.cleared
        return self

    def marks(self):
        """Forward and leftward metres of each lethal cell's centre."""
        return (np.argwhere(self.lethal) + 0.5 - SIDE / 2) * CELL - self.origin


def test_a_box_is_marked_and_then_cleared_through_a_wall_beyond_the_depth_limit(matcher):
    costmap = Costmap().update(run(matcher, paste(plane(5), BOX, 190, 270, 50), max_depth=5)[0])
    assert costmap.lethal[costmap.cell(1, 0)]
    assert np.abs(costmap.marks() - (1, 0)).max() < 0.2
    out, _ = run(matcher, plane(5), max_depth=5)
    assert floats(out["depth/image_rect"])[240, 320] == np.inf
    assert not costmap.update(out).lethal.any()


@pytest.mark.parametrize("origin", [(0.025, 0.025), (0.001, 0.04)])
@pytest.mark.parametrize("column", [150, 317, 522])
def test_a_chair_leg_is_marked_and_nothing_clears_its_cell(matcher, column, origin):
    out, _ = run(matcher, paste(plane(), np.full((250, 8), 30, np.uint8), 115, column, 50))
    points, where = floats(out["nav/obstacles"])[0], (1, (320 - column - 4) / 500)
    assert (np.hypot(points[:, 2] - 1, points[:, 0] + where[1]) < 0.04).sum() >= 15
    costmap = Costmap(origin).update(out)
    assert not costmap.cleared[costmap.cell(*where)]
    assert costmap.cleared[costmap.cell(0.7, 0.7 * where[1])]
    assert np.abs(costmap.marks() - where).max(axis=1).min() < CELL


def test_a_plain_wall_with_visible_edges_is_marked_and_not_cleared(matcher):
    costmap = Costmap().update(run(matcher, paste(plane(), np.full((300, 300), 200, np.uint8), 60, 170, 50))[0])
    assert (np.abs(costmap.marks()[:, 0] - 1) < 0.08).sum() >= 2
    assert not any(costmap.cleared[costmap.cell(1, left)] for left in np.linspace(-0.25, 0.25, 11))


def test_a_low_box_is_marked_and_the_floor_is_not_but_is_cleared(matcher):
    rig = (LEFT, replace(RIGHT, tx=-25))
    floor = np.maximum((np.arange(480)[:, None] - 240) * 0.05 / CAMERA_HEIGHT, 2) * np.ones(640)
    costmap = Costmap().update(run(matcher, paste(plane(floor), BOX[:33, :33], 307, 304, 17), rig)[0])
    assert len(costmap.marks())
    assert np.abs(costmap.marks() - (1.5, 0)).max() < 0.15
    assert not costmap.cleared[costmap.cell(1.47, 0)]
    assert costmap.cleared[costmap.cell(2, 0.6)]
    assert not costmap.update(run(matcher, plane(floor), rig)[0]).lethal.any()


def known_scene(image):
    """The image's grey levels are its disparity, and 0 is unknown."""
    return run(known_matcher(lambda left: np.where(left, left, np.nan)), [image, image + 1])[0]


def test_no_ray_passes_over_a_large_unknown_patch_but_sky_stops_none():
    image = np.full((480, 640), 5, np.uint8)
    image[300:400, 200:300] = image[:150] = 0
    x, y, z = floats(known_scene(image)["nav/clearing"])[0].T
    columns, rows = 320 + 500 * x / z, 240 + 500 * y / z
    assert not ((columns > 200) & (columns < 300)).any()
    assert rows.min() > 150
    assert z[columns > 400] == pytest.approx(np.sqrt(20))


def test_a_speck_is_no_obstacle_but_a_cable_is():
    image = np.full((480, 640), 5, np.uint8)
    image[100:105, 100:105], image[301:304, 200:400] = 60, 50
    points = floats(known_scene(image)["nav/obstacles"])[0]
    assert len(points) == 25
    assert points[:, 1:] == pytest.approx(np.tile([(302 - 240) / 500, 1], (25, 1)))


def test_the_other_shipped_settings_agree():
    voxel, flat = layer("voxel_layer.yaml"), layer("obstacle_layer.yaml")
    assert voxel["z_voxels"] * voxel["z_resolution"] == voxel["max_obstacle_height"]
    assert voxel["z_voxels"] <= 16  # Nav2's limit
    assert [voxel[name] for name in voxel["observation_sources"].split()] == Costmap().sources
    monitor = yaml.safe_load((NAV2 / "collision_monitor.yaml").read_text())["collision_monitor"]["ros__parameters"]
    assert monitor["stereo"]["topic"] == flat["stereo_obstacles"]["topic"]
    assert monitor["stereo"]["topic"].removeprefix("/stereo/") in OUTPUTS
    assert flat["stereo_obstacles"]["expected_update_rate"] > 0
