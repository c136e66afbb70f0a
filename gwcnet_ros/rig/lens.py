"""Pinhole cameras, and the lenses that bend their rays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.errors import InputError

Size = tuple[int, int]  # width and height
WIDEST_VIEW, MAX_FOCAL_LENGTH = 25, 1e5  # the first is 170 degrees, as pixels over focal length


@dataclass(frozen=True)
class Camera:
    """A pinhole camera. `tx` and `ty` are P[3] and P[7]: minus focal length x the camera's offset in metres."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    tx: float = 0.0
    ty: float = 0.0

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def matrix(self) -> np.ndarray:
        """P."""
        return np.array([[self.fx, 0, self.cx, self.tx], [0, self.fy, self.cy, self.ty], [0, 0, 1, 0]], np.float64)

    def resized(self, width: int, height: int) -> "Camera":
        across, down = width / self.width, height / self.height
        fx, cx, tx = (across * value for value in (self.fx, self.cx, self.tx))
        fy, cy, ty = (down * value for value in (self.fy, self.cy, self.ty))
        return Camera(width, height, fx, fy, cx, cy, tx, ty)

    def cropped(self, left: float, top: float, width: int, height: int) -> "Camera":
        return replace(self, width=width, height=height, cx=self.cx - left, cy=self.cy - top)

    @property
    def is_blank(self) -> bool:
        return not (np.isfinite(self.matrix).all() and min(self.fx, self.fy, self.width, self.height) > 0)

    def check_focal_length(self, side: str) -> None:
        for focal, pixels in ((self.fx, self.width), (self.fy, self.height)):
            if not pixels / WIDEST_VIEW <= focal <= MAX_FOCAL_LENGTH:
                raise InputError(
                    f"The {side} camera's focal length is {focal:.4g} px, which no lens has at {self.width}x"
                    f"{self.height}. Give it in pixels, or calibrate the pair again."
                )


# Each takes the coefficients, and rays of unit length. It gives x and y in focal lengths.
Plane = tuple[np.ndarray, np.ndarray]


def _radial_tangential(d: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Plane:
    rays = np.stack([x, y, np.where(z > 0.01, z, np.nan)], -1).reshape(-1, 3)
    # OpenCV also works out a Jacobian, which is large.
    parts = np.array_split(rays, len(rays) // 20_000 + 1)
    points = np.concatenate([cv2.projectPoints(part, np.zeros(3), np.zeros(3), np.eye(3), d)[0] for part in parts])
    return points[..., 0].reshape(x.shape), points[..., 1].reshape(x.shape)


def _equidistant(d: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Plane:
    radius = np.hypot(x, y) + 1e-12
    angle = np.arctan2(radius, z)
    scale = angle * np.polyval([*d[::-1], 1], angle**2) / radius
    return scale * x, scale * y


def _field_of_view(d: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Plane:
    radius, width = np.hypot(x, y) + 1e-12, max(abs(d[0]), 1e-4)
    scale = np.arctan2(2 * np.tan(width / 2) * radius, z) / width / radius
    return scale * x, scale * y


def _unified(d: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Plane:
    return _radial_tangential(d[1:], x, y, z + d[0])


def _extended_unified(d: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Plane:
    divisor = d[0] * np.sqrt(d[1] * (x * x + y * y) + z * z) + (1 - d[0]) * z
    return x / divisor, y / divisor


def _double_sphere(d: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> Plane:
    return _extended_unified(np.array([d[1], 1]), x, y, z + d[0])


class _Model(NamedTuple):
    coefficients: int
    project: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Plane]


_PINHOLE, _FISHEYE = _Model(14, _radial_tangential), _Model(4, _equidistant)
MODELS = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "none", ""), _PINHOLE),
    **dict.fromkeys(("equidistant", "equi", "fisheye", "kannala_brandt"), _FISHEYE),
    "fov": _Model(1, _field_of_view),
    "unified": _Model(5, _unified),
    "eucm": _Model(2, _extended_unified),
    "ds": _Model(2, _double_sphere),
}


@dataclass(frozen=True)
class Lens:
    """A camera as it takes raw images."""

    camera: Camera
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()

    @property
    def is_ideal(self) -> bool:
        return MODELS.get(self.model) is _PINHOLE and not any(self.distortion)

    @property
    def is_fisheye(self) -> bool:
        return MODELS.get(self.model) is _FISHEYE

    def check(self, side: str) -> None:
        if self.model not in MODELS:
            raise InputError(
                f"The distortion model {self.model!r} is unknown; use plumb_bob, rational_polynomial or equidistant."
            )
        surplus = self.distortion[MODELS[self.model].coefficients :]
        if self.camera.is_blank or any(surplus) or not np.isfinite(self.distortion).all():
            raise InputError(
                f"The {side} camera's K, D or R is missing or wrong, so `rectify` cannot work. Calibrate the pair."
            )
        self.camera.check_focal_length(side)

    def project(self, rays: np.ndarray) -> Plane:
        """The column and row of each ray, on a last axis of 3. NaN where the model no longer holds."""
        unit = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
        x, y = (np.where(unit[..., 2] >= self._least_cosine, each, np.nan) for each in self._on_plane(unit))
        return self.camera.fx * x + self.camera.cx, self.camera.fy * y + self.camera.cy

    def sees(self, rays: np.ndarray) -> np.ndarray:
        columns, rows = self.project(rays)
        return (columns >= 0) & (columns <= self.camera.width - 1) & (rows >= 0) & (rows <= self.camera.height - 1)

    @property
    def focal_length(self) -> float:
        """Pixels per radian at the centre, which in some models is not fx."""
        x, _ = self._on_plane(np.array([[1e-4, 0, 1], [-1e-4, 0, 1]]))
        return float(np.sqrt(self.camera.fx * self.camera.fy) * (x[0] - x[1]) / 2e-4)

    def _on_plane(self, unit: np.ndarray) -> Plane:
        count, project = MODELS[self.model]
        return project(
            np.pad(np.array(self.distortion, float), (0, count))[:count], unit[..., 0], unit[..., 1], unit[..., 2]
        )

    @cached_property
    def _least_cosine(self) -> float:
        """Outside what was calibrated, a polynomial folds back and would show the middle of the image again."""
        angles = np.linspace(0, np.pi / 2, 200)
        radius = np.hypot(*self._on_plane(np.stack([np.sin(angles), 0 * angles, np.cos(angles)], 1)))
        # Rational models may have a pole and a zero that all but cancel, so one small step back is no fold.
        folds = np.flatnonzero(~(np.diff(radius[::2])[:-1] > 0) & ~(np.diff(radius[::2])[1:] > 0))
        return float(np.cos(angles[2 * folds[0]])) if len(folds) else 0.0
