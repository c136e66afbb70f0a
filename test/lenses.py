"""Raw cameras before a flat picture, drawn with OpenCV's lens models and none of the product's."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from rigs import texture

PRECISE = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-9)
COARSE = 4


def pose(turn=(0, 0, 0), place=(0, 0, 0)):
    """From a thing's own frame to the left camera's. `turn` is a rotation vector in degrees."""
    return np.vstack([np.c_[cv2.Rodrigues(np.radians(turn))[0], place], [0, 0, 0, 1]])


@dataclass(frozen=True)
class RawCamera:
    size: tuple = (640, 480)
    intrinsics: tuple = (500.0, 502.0, 322.0, 236.0)
    distortion: tuple = (-0.2, 0.05, 0.001, -0.0005)
    fisheye: bool = False
    turn: tuple = (0, 0, 0)
    place: tuple = (0, 0, 0)

    @property
    def k(self):
        fx, fy, cx, cy = self.intrinsics
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    @property
    def from_left(self):
        return np.linalg.inv(pose(self.turn, self.place))

    @property
    def as_kalibr(self):
        return {
            "intrinsics": list(self.intrinsics),
            "resolution": list(self.size),
            "distortion_model": "equidistant" if self.fisheye else "radtan",
            "distortion_coeffs": list(self.distortion),
        }

    @cached_property
    def rays(self):
        columns, rows = ((np.arange(-1, side // COARSE + 1) + 0.5) * COARSE - 0.5 for side in self.size)
        pixels = np.dstack(np.meshgrid(columns, rows))
        if self.fisheye:
            flat = (pixels - self.intrinsics[2:]) / self.intrinsics[:2]
            radius, angles = np.linalg.norm(flat, axis=2, keepdims=True) + 1e-9, np.linspace(0, 2, 4000)
            angle = np.interp(radius, angles * np.polyval([*self.distortion[::-1], 1], angles**2), angles)
            rays = np.dstack([flat / radius * np.sin(angle), np.cos(angle)])
        else:
            points, lens = pixels.reshape(-1, 1, 2), (self.k, np.array(self.distortion))
            undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
            flat = undistort(points, *lens, R=None, P=None, criteria=PRECISE).reshape(pixels.shape)
            rays = np.dstack([flat, np.ones(flat.shape[:2])])
        return cv2.resize(rays.astype(np.float32), None, fx=COARSE, fy=COARSE)[COARSE:-COARSE, COARSE:-COARSE]

    def photograph(self, picture, texel, placing):
        """The picture's middle is at its frame's origin, and `texel` is in metres."""
        frame = self.from_left @ placing
        u, v, w = cv2.split(cv2.transform(self.rays, np.linalg.inv(frame[:3, [0, 1, 3]])))
        w = np.maximum(w, 1e-6) * np.float32(texel)
        maps = u / w + (picture.shape[1] - 1) / 2, v / w + (picture.shape[0] - 1) / 2
        return cv2.remap(picture, *(each.clip(-1e4, 1e4) for each in maps), cv2.INTER_LINEAR, borderValue=150)


LEFT_LENS = RawCamera()
RIGHT_LENS = RawCamera(
    intrinsics=(505.0, 504.0, 315.0, 243.0),
    distortion=(-0.19, 0.04, 0.0, 0.0),
    turn=(0.6, -1.1, 0.8),
    place=(0.1, 0.002, -0.001),
)
FISHEYE = RawCamera((848, 800), (285.0, 286.0, 425.0, 398.0), (-0.006, 0.04, -0.038, 0.006), True)


def wall_views(cameras, distance=2.0):
    """Of a wall that is square to the left camera."""
    picture, texel = texture(1600, 1600), 1.3 * distance / cameras[0].intrinsics[0]
    return [camera.photograph(picture, texel, pose(place=(0, 0, distance))) for camera in cameras]
