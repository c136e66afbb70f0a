"""The rules of Nav2's costmap layers and collision monitor, applied with the settings that we ship."""

from pathlib import Path

import cv2
import numpy as np
import yaml

CONFIG = Path(__file__).parents[1] / "config/nav2"
CELL, SIDE = 0.05, 400


def layer_settings(name, costmap="local_costmap"):
    return yaml.safe_load((CONFIG / f"{name}.yaml").read_text())[costmap][costmap]["ros__parameters"]["stereo_layer"]


MONITOR = yaml.safe_load((CONFIG / "collision_monitor.yaml").read_text())["collision_monitor"]["ros__parameters"]


def within(points, source, low="min_obstacle_height", high="max_obstacle_height"):
    return points[(source[low] <= points[:, 2]) & (points[:, 2] <= source[high])]


class Costmap:
    """Clears, then marks. ObstacleLayer is one voxel tall, so its rays clear whatever their height."""

    def __init__(self, name="voxel_layer"):
        self.settings = layer_settings(name)
        self.steps = np.array([CELL, CELL, self.settings.get("z_resolution", 100)])
        self.voxels = np.zeros((SIDE, SIDE, self.settings.get("z_voxels", 1)), bool)
        self.cleared = np.zeros((SIDE, SIDE), bool)  # by the latest frame

    def index(self, points):
        x, y, z = np.floor(points / self.steps + (SIDE / 2 + 0.3, SIDE / 2 + 0.3, 0)).astype(int).T
        return x, y, z.clip(0, self.voxels.shape[2] - 1)

    def update(self, frame, mount):
        """`mount` is the camera's pose by TF."""
        clearing, marking = self.settings["stereo_clearing"], self.settings["stereo_obstacles"]
        rays = within(mount.in_world(frame.clearing), clearing) - mount.origin
        lengths = np.linalg.norm(rays[:, : 2 + (self.voxels.shape[2] > 1)], axis=1)
        along = np.arange(0, clearing["raytrace_max_range"], CELL / 2)
        ray, step = np.nonzero(along < lengths[:, None])
        crossed = self.index(mount.origin + rays[ray] * (along[step] / lengths[ray])[:, None])
        self.cleared[:] = self.voxels[crossed] = False
        self.cleared[crossed[:2]] = True
        marks = within(mount.in_world(frame.obstacles), marking)
        self.voxels[self.index(marks[np.linalg.norm(marks - mount.origin, axis=1) < marking["obstacle_max_range"]])] = 1
        return self

    def marks(self):
        """x and y of each lethal cell."""
        return (np.argwhere(self.voxels.any(axis=2)) + 0.2 - SIDE / 2) * CELL

    def is_cleared(self, x, y):
        return self.cleared[self.index(np.array([x, y, 0]))[:2]]


def must_stop(points, speed):
    """`points` are in the robot's frame."""
    stop = MONITOR["StereoStop"]
    zones = (stop[name] for name in stop["velocity_polygons"])
    zone = next(each for each in zones if each["linear_min"] <= speed <= each["linear_max"])
    outline = np.float32(yaml.safe_load(zone["points"]))
    seen = within(points, MONITOR["stereo"], "min_height", "max_height")
    return sum(cv2.pointPolygonTest(outline, (x, y), False) > 0 for x, y in seen[:, :2].tolist()) >= stop["min_points"]
