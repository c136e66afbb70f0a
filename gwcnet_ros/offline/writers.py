"""Every file that `gwcnet infer` can write for a pair."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gwcnet_ros.atomic import write_atomically
from gwcnet_ros.rig.formats.ros import camera_file
from gwcnet_ros.rig.lens import Lens
from gwcnet_ros.stereo.files import write_image, write_kitti_disparity, write_npy, write_pfm, write_ply
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.images import with_channels


class FileKind(NamedTuple):
    ending: str
    reads: str  # the frame's output
    write: Callable[[Path, StereoFrame], None]

    @property
    def needs_rig(self) -> bool:
        return self.reads in ("depth", "cloud")


def _write_cloud(path: Path, frame: StereoFrame) -> None:
    write_ply(path, frame.cloud[..., :3], with_channels(frame.colours, 3))


def _write_intrinsics(path: Path, frame: StereoFrame) -> None:
    view = frame.rig.left
    write_atomically(path, camera_file("left", Lens(view), frame.rig.rotation, view), durable=False)


def file_kinds(dense: bool) -> dict[str, FileKind]:
    def shift(frame: StereoFrame) -> np.ndarray:
        """x_left - x_right, as datasets have it."""
        return frame.match.disparity if dense else np.where(frame.match.valid, frame.match.disparity, np.float32("nan"))

    return {
        "pfm": FileKind(".pfm", "disparity", lambda path, frame: write_pfm(path, shift(frame))),
        "kitti": FileKind(".png", "disparity", lambda path, frame: write_kitti_disparity(path, shift(frame))),
        "npy": FileKind(".npy", "disparity", lambda path, frame: write_npy(path, shift(frame))),
        "depth": FileKind("_depth.npy", "depth", lambda path, frame: write_npy(path, frame.depth)),
        "depth-png": FileKind("_depth.png", "depth", lambda path, frame: write_image(path, frame.depth_millimetres)),
        "ply": FileKind(".ply", "cloud", _write_cloud),
        "left": FileKind("_left.png", "image", lambda path, frame: write_image(path, frame.image)),
        "intrinsics": FileKind("_camera.yaml", "depth", _write_intrinsics),
        "confidence": FileKind("_confidence.npy", "match", lambda path, frame: write_npy(path, frame.match.confidence)),
        "picture": FileKind("_picture.png", "match", lambda path, frame: write_image(path, frame.disparity_color)),
    }
