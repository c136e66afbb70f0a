"""Kalibr, EuRoC and ORB-SLAM. All are in metres."""

import re
from dataclasses import replace

import numpy as np

from gwcnet_ros.rig.calibration import Calibration, floats
from gwcnet_ros.rig.formats.base import ORIGIN, Cameras, Values, number, numbers, size_from, transform
from gwcnet_ros.rig.lens import Camera, Lens

# Kalibr's other cameras put these many numbers of their own before the intrinsics.
_KALIBR_CAMERAS = {"pinhole": ("", 0), "omni": ("unified", 1), "eucm": ("eucm", 2), "ds": ("ds", 2)}


def read_kalibr(values: Values) -> Cameras | None:
    chain = {
        name: camera for name, camera in values.items() if re.fullmatch(r"cam\d+", name) and isinstance(camera, dict)
    }
    if not chain:
        return None
    names = sorted(chain, key=lambda name: int(name[3:]))
    if all("T_cn_cnm1" in chain[name] for name in names[1:]):
        poses = [np.eye(4)]
        for name in names[1:]:
            poses.append(transform(chain[name], "T_cn_cnm1") @ poses[-1])
    else:
        poses = [_from_imu(chain[name]) for name in names]
    return Cameras(
        {name: [Calibration(_lens(chain[name]), floats(pose))] for name, pose in zip(names, poses, strict=True)}
    )


def _from_imu(camera: Values) -> np.ndarray:
    return np.linalg.inv(transform(camera, "T_imu_cam")) if "T_imu_cam" in camera else transform(camera, "T_cam_imu")


def read_euroc(values: Values) -> Cameras | None:
    if "T_BS" not in values:
        return None
    return Cameras.of(Calibration(_lens(values), floats(np.linalg.inv(transform(values, "T_BS")))))


def _lens(values: Values) -> Lens:
    kind = values.get("camera_model", "pinhole")
    if kind not in _KALIBR_CAMERAS:
        raise ValueError(f"its camera model is {kind}, and none of {', '.join(_KALIBR_CAMERAS)}")
    model, extra = _KALIBR_CAMERAS[kind]
    intrinsics = numbers(values, "intrinsics", 4 + extra)
    bending = str(values["distortion_model"]).lower()
    key = "distortion_coefficients" if "distortion_coefficients" in values else "distortion_coeffs"
    if not values["distortion_model"]:
        raise ValueError("its `distortion_model` is empty")
    distortion = () if bending == "none" else numbers(values, key, *((1,) if bending == "fov" else (4, 5, 8)))
    camera = Camera(*size_from(*numbers(values, "resolution", 2)), *intrinsics[extra:])
    return Lens(camera, model or bending, intrinsics[:extra] + distortion)


def read_orb_slam(values: Values) -> Cameras | None:
    """Version 3's files, and the earlier ones that it still reads."""
    first = "Camera1" if "Camera1.fx" in values else "Camera"
    if f"{first}.fx" not in values:
        return None
    size = size_from(number(values, "Camera.width"), number(values, "Camera.height"))
    if "LEFT.K" in values:
        counts = {"K": (9,), "D": (), "R": (9,), "P": (12,)}
        sides = ([numbers(values, f"{side}.{key}", *counts[key]) for key in counts] for side in ("LEFT", "RIGHT"))
        return Cameras.of(*(Calibration.from_matrices(size, "plumb_bob", *side) for side in sides))
    fisheye = values.get("Camera.type") == "KannalaBrandt8"

    def lens(name: str) -> Lens:
        camera = Camera(*size, *(number(values, f"{name}.{key}") for key in ("fx", "fy", "cx", "cy")))
        keys = ("k1", "k2", "k3", "k4") if fisheye else ("k1", "k2", "p1", "p2", "k3")
        return Lens(
            camera, "equidistant" if fisheye else "plumb_bob", tuple(number(values, f"{name}.{key}", 0) for key in keys)
        )

    if values.get("Camera.type") != "Rectified" and "Camera2.fx" in values:
        to_left = transform(values, "Tlr" if "Tlr" in values else "Stereo.T_c1_c2")
        return Cameras.of(
            Calibration(lens(first), ORIGIN), Calibration(lens("Camera2"), floats(np.linalg.inv(to_left)))
        )
    camera = lens(first).camera
    offset = number(values, "Camera.bf") if "Camera.bf" in values else camera.fx * number(values, "Stereo.b")
    return Cameras.of(*map(Calibration.of_rectified, (camera, replace(camera, tx=-offset))))
