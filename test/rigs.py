"""The standard test rig: 640x480, f = 500, baseline 0.1 m, before a textured plane at 25 px, which is 2 m."""

import time
from types import SimpleNamespace

import cv2
import numpy as np

from gwcnet_ros import StereoMatcher
from gwcnet_ros.evaluation.sample import CalibratedPair
from gwcnet_ros.input_format import InputFormat
from gwcnet_ros.rig.calibration import IDENTITY
from gwcnet_ros.rig.lens import Camera
from gwcnet_ros.runtime.base import Backend
from gwcnet_ros.runtime.selftest import noise_texture

LEFT = Camera(640, 480, 500.0, 500.0, 320.0, 240.0)
RIGHT = Camera(640, 480, 500.0, 500.0, 320.0, 240.0, tx=-50.0)


def texture(height, width, seed=0):
    return noise_texture(np.random.default_rng(seed), height, width).clip(0, 255).astype(np.uint8)


def plane(shift=25, width=640, height=480, surface=None):
    """Grey views of a plane. `shift` is a number, or the disparity at each pixel of the right view."""
    surface = texture(height, width + 512) if surface is None else surface
    rows, columns = np.indices((height, width), np.float32)
    right = cv2.remap(surface, columns + np.float32(shift), rows, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
    return surface[:height, :width].copy(), right


def paste(pair, patch, top, column, shift):
    """Puts a flat object before the scene."""
    for view, start in zip(pair, (column, column - shift), strict=True):
        view[top : top + patch.shape[0], start : start + patch.shape[1]] = patch
    return pair


def rgb(grey):
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def calibrated_plane(shift=25, right=RIGHT):
    views = plane(shift)
    return CalibratedPair(rgb(views[0]), rgb(views[1]), (LEFT, right), np.full(views[0].shape, shift, np.float32))


def header(seconds=1.0, frame_id="left_optical"):
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame_id)


def image_message(pixels, encoding=None, padding=0, bigendian=False, **head):
    """Laid out byte by byte as sensor_msgs/Image defines."""
    rows = [
        row.astype(row.dtype.newbyteorder(">" if bigendian else "<")).tobytes() + b"\xab" * padding for row in pixels
    ]
    return SimpleNamespace(
        header=header(**head),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding or ("mono8" if pixels.ndim == 2 else "rgb8"),
        is_bigendian=int(bigendian),
        step=len(rows[0]),
        data=b"".join(rows),
    )


def info_message(camera, binning=0, roi=(0, 0, 0, 0), seconds=1.0, model="plumb_bob", d=(), r=IDENTITY):
    return SimpleNamespace(
        header=header(seconds),
        distortion_model=model,
        d=d,
        r=r,
        k=camera.matrix[:, :3].ravel(),
        width=camera.width,
        height=camera.height,
        p=[camera.fx, 0, camera.cx, camera.tx, 0, camera.fy, camera.cy, 0, 0, 0, 1, 0],
        binning_x=binning,
        binning_y=binning,
        roi=SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))),
    )


class KnownBackend(Backend):
    """Answers with a given disparity, or with a function of the padded left image, so that geometry can be exact."""

    name = description = "known"

    def __init__(self, disparity, seconds, input_format):
        self.answer, self.seconds, self.calls = disparity, seconds, 0
        self.input_format, self.disparity_range = input_format or InputFormat(1, 32, False, None, 1), 192

    def prepare(self, height, width):
        self.buffers = self.new_buffers(height, width)
        return self.buffers

    def run(self):
        self.calls += 1
        time.sleep(self.seconds)
        left = self.buffers[0][..., 0]
        disparity = np.full(left.shape, self.answer(left) if callable(self.answer) else self.answer, np.float32)
        return disparity, np.ones_like(disparity)


def known_matcher(disparity=25.0, seconds=0.0, input_format=None, **settings):
    matcher = StereoMatcher(backend="openvino", image_checks=False, **settings)
    matcher.backend = KnownBackend(disparity, seconds, input_format)
    return matcher
