"""Rooms of flat faces, seen by a robot's rig. It shares no code with the scenes that the model was trained on.

Lengths are in metres. The world is ROS's: x ahead, y left, z up, with the floor at z = 0.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from rigs import LEFT, texture

from gwcnet_ros import Camera, StereoRig

TEXEL, SAMPLES, NEAR = 0.005, 2, 0.01
OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # its columns are the camera's axes
_FRAMES = WeakKeyDictionary()


@dataclass(frozen=True)
class Face:
    """A rectangle: a corner and two sides. `paint` is a grey level, or a function of the metres along each side."""

    corner: Any
    along: Any
    up: Any
    paint: Any
    name: str = ""
    holes: Any = None  # a function like `paint`, true where one sees through


@cache
def _tile(seed):
    return texture(1024, 1024, seed).astype(np.float32)


def textured(seed, contrast=1.0, level=128):
    def paint(u, v):
        grey = cv2.remap(_tile(seed), u / TEXEL % 1023, v / TEXEL % 1023, cv2.INTER_LINEAR)
        return level + contrast * (grey - 128)

    return paint


def floor(paint=None, start=-3.0, end=12.0, height=0.0, slope=0.0, name="floor"):
    run = end - start
    return Face((start, 8, height), (0, -16, 0), (run, 0, run * slope), textured(1) if paint is None else paint, name)


def panel(x, left, right, low, high, paint, name="thing", holes=None, tilt=0.0):
    """Square to the x axis. `tilt` turns it about that axis, in degrees."""
    rise = (left - right) * np.tan(np.radians(tilt))
    return Face((x, left, low - rise / 2), (0, right - left, rise), (0, 0, high - low), paint, name, holes)


def wall(x=4.0, paint=None):
    return panel(x, 8, -8, -1, 6, textured(2) if paint is None else paint, "wall")


def box(x, y, size, paint, low=0.0, name="thing"):
    """`x` is its near face and `y` its middle; `size` is along x, y and z. Plain faces are shaded."""
    deep, wide, tall = size
    top, side = (paint, paint) if callable(paint) else (min(paint * 1.2 + 8, 255), paint * 0.8)
    corner = np.array([x, y + wide / 2, low])
    ahead, across, up = np.diag([deep, -wide, tall])
    return [
        *(Face(corner + step, across, up, paint, name) for step in (0, ahead)),
        *(Face(corner + step, ahead, up, side, name) for step in (0, across)),
        *(Face(corner + step, across, ahead, top, name) for step in (0, up)),
    ]


def room(*things):
    return [floor(), wall(), *things]


class View(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    depth: np.ndarray
    names: np.ndarray  # of the face at each pixel


@dataclass(frozen=True)
class Mount:
    """Where the left camera is. Angles are in degrees, and a positive pitch looks down."""

    height: float = 0.4
    pitch: float = 0.0
    roll: float = 0.0
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    baseline: float = 0.1
    camera: Camera = LEFT

    @property
    def rig(self):
        return StereoRig.from_cameras(self.camera, self.camera, self.baseline)

    @property
    def origin(self):
        return np.array([self.x, self.y, self.height])

    @property
    def axes(self):
        yaw, pitch, roll = (
            cv2.Rodrigues(row)[0] for row in np.diag(np.radians([self.roll, self.pitch, self.yaw]))[::-1].copy()
        )
        return yaw @ pitch @ roll @ OPTICAL

    @property
    def floor_from(self):
        """How far ahead the floor comes into view, and into the default range."""
        down = min(np.radians(self.pitch) + np.arctan(self.camera.cy / self.camera.fy), np.pi / 2)
        return max(self.height / np.tan(down), 0.25)

    def __str__(self):
        return f"{self.height} m, {self.pitch} degrees"

    def frame(self, pipeline, faces):
        """With other noise than the pipeline's frame before."""
        _FRAMES[pipeline] = seed = _FRAMES.get(pipeline, 0) + 1
        view = self.look(faces, seed=seed)
        return pipeline(view.left, view.right, self.rig)

    def moved(self, **changes):
        return replace(self, **changes)

    def in_world(self, points):
        return points @ self.axes.T + self.origin

    def look(self, faces, noise=1.5, seed=0):
        rng = np.random.default_rng(seed)
        (left, depth, owner), (right, _, _) = (self._draw(faces, offset) for offset in (0, self.baseline))
        views = (view + noise * rng.standard_normal(view.shape, np.float32) for view in (left, right))
        names = np.array([face.name for face in faces] + [""])[owner]
        return View(*(view.round().clip(0, 255).astype(np.uint8) for view in views), depth, names)

    def _draw(self, faces, offset):
        c, origin = self.camera, self.origin + offset * self.axes[:, 0]
        columns, rows = (
            (((np.arange(SAMPLES * count) + 0.5) / SAMPLES - 0.5 - centre) / focal).astype(np.float32)
            for count, centre, focal in ((c.width, c.cx, c.fx), (c.height, c.cy, c.fy))
        )
        image = np.full((len(rows), len(columns)), 200, np.float32)
        nearness, owner = np.zeros_like(image), np.full(image.shape, -1, np.int16)
        for index, face in enumerate(faces):
            frame = self.axes.T @ np.column_stack([face.along, face.up, np.subtract(face.corner, origin)])
            window = _window(frame, columns, rows)
            if window is None or abs(np.linalg.det(frame)) < 1e-9:
                continue
            x, y = columns[window[1]], rows[window[0], None]
            u, v, w = (a * x + (b * y + c) for a, b, c in np.linalg.inv(frame).astype(np.float32))
            hit = (w > nearness[window]) & (u >= 0) & (u <= w) & (v >= 0) & (v <= w)
            grey = face.paint
            if callable(grey) or face.holes:
                u, v = (
                    t / np.maximum(w, 1e-6) * float(np.linalg.norm(side)) for t, side in ((u, face.along), (v, face.up))
                )
                hit &= ~face.holes(u, v) if face.holes else True
                grey = grey(u, v) if callable(grey) else grey
            for target, value in ((image, grey), (nearness, w), (owner, index)):
                np.copyto(target[window], value, where=hit)
        depth = 1 / np.maximum(nearness[::SAMPLES, ::SAMPLES], 1e-6)
        return cv2.resize(image, (c.width, c.height), interpolation=cv2.INTER_AREA), depth, owner[::SAMPLES, ::SAMPLES]


MOUNTS = [Mount(0.15), Mount(0.15, 15), Mount(0.4), Mount(0.6, 15), Mount(1.2, 10), Mount(1.2, 30)]


def _window(frame, columns, rows):
    corners = frame @ np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])
    if corners[2].max() < NEAR:
        return None
    x, y = corners[:2] / np.maximum(corners[2], 1e-6)
    if corners[2].min() < NEAR:
        return np.s_[:, :]
    (top, bottom), (first, last) = (
        np.searchsorted(rows, [y.min(), y.max()]),
        np.searchsorted(columns, [x.min(), x.max()]),
    )
    return np.s_[top:bottom, first:last] if top < bottom and first < last else None
