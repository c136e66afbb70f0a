"""A simulated robot's drive: pairs with true disparity, and where the camera was."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import PairFiles
from gwcnet_ros.rig.lens import Camera
from gwcnet_ros.rig.stereo_rig import StereoRig

POSES, CALIBRATION = "poses.txt", "calib.json"
CAMERA_KEYS = ("width", "height", "fx", "fy", "cx", "cy")


@dataclass(frozen=True)
class Drive:
    name: str
    pairs: list[PairFiles]
    poses: np.ndarray  # Nx3x4, from the left camera to a world whose floor is z = 0
    camera: Camera
    baseline: float
    rate: float  # in Hz; 0 for unrelated stills

    @cached_property
    def rig(self) -> StereoRig:
        return StereoRig.from_cameras(self.camera, self.camera, self.baseline)

    def points(self, disparity: np.ndarray) -> np.ndarray:
        """HxWx3, in the camera's frame."""
        camera, (y, x) = self.camera, np.indices(disparity.shape)
        z = camera.fx * self.baseline / np.fmax(disparity, 1e-3, dtype=np.float64)
        return np.dstack([(x - camera.cx) / camera.fx * z, (y - camera.cy) / camera.fy * z, z])


def find_drives(pairs: list[PairFiles]) -> list[Drive]:
    """The drives among a dataset's pairs."""
    folders: dict[Path, list[PairFiles]] = {}
    for pair in pairs:
        folders.setdefault(pair.left.parent.parent, []).append(pair)
    return [_read(folder, own) for folder, own in folders.items() if is_drive(folder)]


def is_drive(folder: Path) -> bool:
    return all((folder / name).exists() for name in (POSES, CALIBRATION, "left"))


def _read(folder: Path, pairs: list[PairFiles]) -> Drive:
    try:
        values = json.loads((folder / CALIBRATION).read_bytes())
        camera = Camera(**{key: values[key] for key in CAMERA_KEYS})
        baseline, rate = float(values["baseline"]), float(values["rate_hz"] or 0)
    except (KeyError, TypeError, ValueError) as error:
        keys = ", ".join(CAMERA_KEYS)
        raise InputError(f"{folder / CALIBRATION} must be JSON with {keys}, baseline and rate_hz ({error}).") from error
    try:
        poses = np.loadtxt(folder / POSES, encoding="utf-8-sig").reshape(len(pairs), 3, 4)
    except ValueError as error:
        raise InputError(f"{folder / POSES} must have a line of 12 numbers for each of {len(pairs)} pairs.") from error
    return Drive(folder.resolve().name, pairs, poses, camera, baseline, rate)
