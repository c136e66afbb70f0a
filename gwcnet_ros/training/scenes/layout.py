"""Arranges solids into rooms, streets and clutter, so that their disparities fill a given range."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import cos, pi, sin
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from gwcnet_ros.training.scenes import textures
from gwcnet_ros.training.scenes.render import BOX, CARD, CYLINDER, ELLIPSOID, PLANE, SOLID, View
from gwcnet_ros.training.scenes.textures import TextureBank, log_uniform

FLOOR_AXES = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
SKY_DISPARITY = 0.02
MAX_ZOOM = 3.5
REFERENCE_AREA = 128 * 288  # object counts below are per this many pixels


class Material(NamedTuple):
    texture: int
    texels_per_pixel: float
    albedo: float
    contrast: float
    gloss: float
    upright: bool = False  # the texture is never turned


def rotation(pitch: float = 0.0, yaw: float = 0.0, roll: float = 0.0) -> np.ndarray:
    return cv2.Rodrigues(np.array([pitch, yaw, roll]))[0]


class Layout:
    """The solids of one scene. They are placed by pixel and disparity, and sized in pixels."""

    def __init__(self, rng: Generator, bank: TextureBank, height: int, width: int) -> None:
        self.rng, self.bank, self.height, self.width = rng, bank, height, width
        focal = log_uniform(rng, 350, 1100)
        self.view = View(0.0, 0.0, focal, width / 2 + rng.uniform(-0.45, 0.45) * focal, rng.uniform(-0.3, 0.8) * height)
        self.upright = np.eye(3)  # rows: the world's right, down and forward
        self.floor_height: float | None = None
        self.has_sky = False
        self.watched: list[int] = []  # solids that a robot could hit and overlook, and their harmless look-alikes
        self.endless: list[int] = []  # level ones with no end in view
        self._solids: list[tuple] = []
        self._zoom = 1.0  # of the object being made, whose texture must not grow with it
        self._plain_share = rng.uniform(0.15, 0.75)
        self._camouflage: Material | None = None
        if rng.random() < 0.07:  # only disparity tells these surfaces apart
            self._camouflage = self._material()._replace(contrast=log_uniform(rng, 0.1, 0.5), gloss=0.0)

    @property
    def solids(self) -> np.ndarray:
        return np.array(self._solids, SOLID)

    @contextmanager
    def watching(self, endless: bool = False) -> Iterator[None]:
        first = len(self._solids)
        yield
        self.watched += range(first, len(self._solids))
        if endless:
            self.endless += range(first, len(self._solids))

    def room(self, limit: int) -> None:
        rng = self.rng
        far = 1 + 0.55 * limit * rng.random() ** 1.5
        near = min(far + limit * log_uniform(rng, 0.1, 0.6), limit - 4)
        self.upright = rotation(rng.normal(0, 0.15), rng.normal(0, 0.35), rng.normal(0, 0.03))
        self._add(PLANE, self._point(self.width / 2, self.height / 2, far), self.upright, self._wall_material(), far)
        if rng.random() < 0.65:
            self._level(rng.uniform(0.1, 0.95), far, limit)
        if rng.random() < 0.18:
            self._level(rng.uniform(0.05, 0.4), far, limit, ceiling=True)
        if rng.random() < 0.35:
            self._side_wall(far)
        self._furnish(far, near, log_uniform(rng, 4, 28))

    def street(self, limit: int) -> None:
        rng = self.rng
        self.upright = rotation(rng.normal(0, 0.01), rng.normal(0, 0.15), rng.normal(0, 0.02))
        self.view = self.view._replace(cy=rng.uniform(-0.9, 0.7) * self.height)
        self.has_sky = rng.random() < 0.4
        far = SKY_DISPARITY if self.has_sky else log_uniform(rng, 1, 16)
        sky = Material(self.bank.pick(rng, textures.clouds), 0.1, rng.uniform(0.7, 2), log_uniform(rng, 0.002, 0.1), 0)
        self._add(PLANE, self._point(0, 0, far), np.eye(3), sky if self.has_sky else self._material(), far)
        slope = min(log_uniform(rng, 0.1, 0.45), (limit - 6) / (self.height - self.view.cy))
        self.floor_height, near = 1 / slope, slope * (self.height - self.view.cy)
        self._add(PLANE, self.upright[1] / slope, FLOOR_AXES @ self.upright, self._material(), max(0.7 * near, 4))
        if rng.random() < 0.3:
            self._side_wall(max(far, 2))
        self._furnish(far + 1, min(max(near, far + 8) * 1.1, limit - 4), log_uniform(rng, 2, 22), grounded=0.85)

    def wall(self, limit: int) -> None:
        """A finely textured plane, alone or behind poles: where sub-pixel accuracy and thin things are learnt."""
        rng = self.rng
        far = max((limit - 4) * 0.75 * rng.random() ** 1.6, SKY_DISPARITY)
        painter = [textures.grain, textures.dots, textures.clouds, textures.clouds, None][rng.integers(5)]
        material = Material(self.bank.pick(rng, painter), rng.uniform(0.45, 1.1), 0.5, log_uniform(rng, 0.1, 0.6), 0)
        self._camouflage = material if rng.random() < 0.5 else None
        axes = rotation(*rng.normal(0, 0.3, 2)) if rng.random() < 0.5 and far > 1 else np.eye(3)
        self._add(PLANE, self._point(self.width / 2, self.height / 2, far), axes, material, far)
        for _ in range(rng.integers(0, 9) if far < limit - 12 else 0):
            disparity = rng.uniform(far + 3, min(far + 70, limit - 4))
            (self._pole if rng.random() < 0.8 else self._panel)(self._anywhere(disparity), disparity)

    def intruder(self, limit: int) -> None:
        """Something nearer than the range reaches."""
        disparity = limit * self.rng.uniform(1.03, 1.8)
        self._panel(self._point(self.rng.random() * self.width, self.rng.random() * self.height, disparity), disparity)

    def _furnish(self, far: float, near: float, count: float, grounded: float = 0.4) -> None:
        rng = self.rng
        makers = (self._solid, self._card, self._pole, self._table, self._shelf, self._cluster, self._pipework)
        shares, largest = rng.dirichlet([6, 4, 2.5, 1.3, 0.9, 1.5, 0.7]), log_uniform(rng, 1, MAX_ZOOM)
        count *= self.height * self.width / REFERENCE_AREA / largest**1.3
        for kind in rng.choice(len(makers), rng.poisson(count), p=shares):
            disparity, self._zoom = rng.uniform(far, near), log_uniform(rng, 1, largest)
            centre, disparity = self._anywhere(disparity), disparity / self._zoom
            if self.floor_height is not None:
                clearance = self.floor_height - centre @ self.upright[1]
                if clearance < 0 or rng.random() < grounded:
                    centre = centre + (clearance - log_uniform(rng, 8, 60) / disparity) * self.upright[1]
            makers[kind](centre, disparity)
        self._zoom = 1.0

    def _solid(self, centre: np.ndarray, disparity: float, size: float | None = None) -> None:
        rng = self.rng
        half = (size or log_uniform(rng, 7, 65)) * np.exp(rng.uniform(-0.7, 0.7, 3))
        shape = (BOX, BOX, ELLIPSOID, CYLINDER)[rng.integers(4)]
        self._add(shape, centre, self._pose(), self._material(), disparity, half)

    def _card(self, centre: np.ndarray, disparity: float) -> None:
        half = log_uniform(self.rng, 18, 100) * np.exp(self.rng.uniform(-0.4, 0.4, 3)) * [1, 1, 1e-3]
        self._add(CARD, centre, self._pose(0.5), self._material(), disparity, half)

    def _panel(self, centre: np.ndarray, disparity: float) -> None:
        half = [log_uniform(self.rng, 20, 80), log_uniform(self.rng, 20, 80), 0.01]
        self._add(BOX, centre, rotation(roll=self.rng.normal(0, 0.1)), self._material(), disparity, half)

    def _pole(self, centre: np.ndarray, disparity: float) -> None:
        rng = self.rng
        radius = log_uniform(rng, 1.8, 9)
        axes = rotation(roll=rng.normal(0, 0.03) if rng.random() < 0.65 else rng.uniform(0, pi)) @ self.upright
        half = [radius, rng.uniform(40, 180), radius * rng.choice([0.05, 1])]
        self._add((BOX, CYLINDER)[rng.integers(2)], centre, axes, self._material(), disparity, half)

    def _table(self, centre: np.ndarray, disparity: float) -> None:
        """A top on four legs; with a back, a chair."""
        rng, axes, material = self.rng, self._pose(), self._material()
        across, tall, deep = log_uniform(rng, 25, 75) * np.exp(rng.uniform(-0.3, 0.3, 3))
        leg = log_uniform(rng, 1.5, 6)
        parts = [((0, -tall, 0), (across, leg, deep))]
        parts += [((x * across, 0, z * deep), (leg, tall, leg)) for x in (-0.9, 0.9) for z in (-0.9, 0.9)]
        if rng.random() < 0.5:
            parts += [
                ((x * across, -1.8 * tall, deep), (1.5 * leg, 0.8 * tall, leg)) for x in np.linspace(-0.9, 0.9, 4)
            ]
        for offset, half in parts:
            self._add(BOX, centre + np.array(offset) @ axes / disparity, axes, material, disparity, half)

    def _shelf(self, centre: np.ndarray, disparity: float) -> None:
        """Repeated boards or slats."""
        rng, material = self.rng, self._material()
        axes = rotation(roll=pi / 2 * rng.integers(2)) @ self._pose(0.3)
        gap, count = log_uniform(rng, 12, 60), rng.integers(2, 7)
        half = [rng.uniform(30, 110), gap * rng.uniform(0.06, 0.3), log_uniform(rng, 2, 40)]
        for board in np.arange(count) - count / 2:
            self._add(BOX, centre + axes[1] * board * gap / disparity, axes, material, disparity, half)

    def _cluster(self, centre: np.ndarray, disparity: float) -> None:
        """Small solids that touch: machinery, a plant, a full desk."""
        spread, camouflage = log_uniform(self.rng, 12, 45), self._camouflage
        self._camouflage = self._material() if self.rng.random() < 0.4 else camouflage
        for offset in self.rng.normal(0, spread, (self.rng.integers(3, 10), 3)):
            self._solid(centre + offset / disparity, disparity, spread * log_uniform(self.rng, 0.2, 0.7))
        self._camouflage = camouflage

    def _pipework(self, centre: np.ndarray, disparity: float) -> None:
        """Bars that cross at right angles: plumbing, racks, frames."""
        rng, pose, material = self.rng, self._pose(), self._material()
        shape = (BOX, CYLINDER)[rng.integers(2)]
        for offset in rng.normal(0, 35, (rng.integers(3, 8), 3)):
            axes, radius = rotation(roll=pi / 2 * rng.integers(2)) @ pose, log_uniform(rng, 2, 10)
            self._add(
                shape, centre + offset / disparity, axes, material, disparity, [radius, rng.uniform(30, 110), radius]
            )

    def _level(self, row_share: float, far: float, limit: int, ceiling: bool = False) -> None:
        """A floor, desk or ceiling that meets the back wall at the given share of the image's height."""
        rows = self.height * (row_share if ceiling else 1 - row_share)
        slope = min(log_uniform(self.rng, 0.04, 0.7), (limit - far) / rows)
        horizon = row_share * self.height + (far if ceiling else -far) / slope
        down = np.array([self.rng.normal(0, 0.04), 1, (self.view.cy - horizon) / self.view.focal])
        length = float(np.linalg.norm(down))
        right = np.cross(down, [0, 0, 1])
        right /= np.linalg.norm(right)
        axes = np.array([right, down / length, np.cross(right, down / length)])
        height = (-1 if ceiling else 1) / slope / length
        self._add(PLANE, axes[1] * height, FLOOR_AXES @ axes, self._material(), far + slope * rows / 2)
        if not ceiling:
            self.upright, self.floor_height = axes, height

    def _side_wall(self, far: float) -> None:
        corner = self._point(self.rng.uniform(0.1, 0.9) * self.width, self.height / 2, far)
        slope = self.rng.choice([-1, 1]) * log_uniform(self.rng, 0.03, 0.25)
        yaw = np.arctan(slope * self.view.focal / far) - np.arctan2(corner[0], corner[2]) * far / (far + 30)
        self._add(PLANE, corner, rotation(yaw=-yaw), self._wall_material(), far + 50 * abs(slope))

    def _pose(self, turn: float = 1.0) -> np.ndarray:
        if self.rng.random() < 0.78:
            return rotation(yaw=turn * self.rng.normal(0, 0.6)) @ self.upright
        return rotation(*self.rng.normal(0, 0.6 * turn, 2)) @ rotation(roll=self.rng.uniform(0, pi))

    def _point(self, column: float, row: float, disparity: float) -> np.ndarray:
        return np.array([column - self.view.cx, row - self.view.cy, self.view.focal]) / disparity

    def _anywhere(self, disparity: float) -> np.ndarray:
        return self._point(self.rng.uniform(0, self.width + disparity), self.rng.uniform(0, self.height), disparity)

    def _material(self) -> Material:
        rng = self.rng
        if self._camouflage and rng.random() < 0.7:
            return self._camouflage
        contrast = log_uniform(rng, 0.008, 0.07) if rng.random() < self._plain_share else log_uniform(rng, 0.07, 0.5)
        gloss = log_uniform(rng, 0.005, 0.15) if rng.random() < 0.3 else 0.0
        return Material(self.bank.pick(rng), log_uniform(rng, 0.4, 1.6), log_uniform(rng, 0.07, 0.9), contrast, gloss)

    def _wall_material(self) -> Material:
        """Walls are more often painted, or ribbed, than other things are."""
        rng, material = self.rng, self._material()
        kind = rng.random()
        if kind < 0.3:
            return material._replace(contrast=log_uniform(rng, 0.002, 0.03), albedo=rng.uniform(0.4, 0.9))
        if kind < 0.42:
            return material._replace(texture=self.bank.pick(rng, textures.tiles), contrast=log_uniform(rng, 0.05, 0.4))
        return material

    def _add(
        self,
        shape: int,
        centre: np.ndarray,
        axes: np.ndarray,
        material: Material,
        disparity: float,
        half: np.ndarray | list | tuple = (1, 1, 1),
    ) -> None:
        """`half` is in pixels at `disparity`, where the texture has its nominal scale too."""
        turn, quarter, u, v, mask = self.rng.random(5)
        angle = pi / 2 * int(4 * quarter) if turn < 0.7 else 2 * pi * quarter
        if material.upright:
            angle = 0
        c, s = (material.texels_per_pixel * disparity * self._zoom * part for part in (cos(angle), sin(angle)))
        texels = ((c, s, u * textures.SIDE), (-s, c, v * textures.SIDE))
        geometry = (shape, int(mask * len(self.bank.masks)), centre, axes, np.divide(half, disparity))
        self._solids.append((*geometry, material.texture, texels, material.albedo, material.contrast, material.gloss))
