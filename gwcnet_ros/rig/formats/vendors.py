"""Factory calibrations: ZED's, in millimetres, and DepthAI's, in centimetres."""

import cv2
import numpy as np

from gwcnet_ros.rig.calibration import Calibration, camera_from, floats
from gwcnet_ros.rig.formats.base import ORIGIN, Cameras, Values, number, numbers, pose_from, size_from
from gwcnet_ros.rig.lens import Camera, Lens

ZED_SIZES = {"HD": (1280, 720), "2K": (2208, 1242), "FHD": (1920, 1080), "VGA": (672, 376), "FHD1200": (1920, 1200)}
ZED_SIZES |= {"SVGA": (960, 600), "4K": (3840, 2160), "QHDPLUS": (3200, 1800)}
DEPTHAI_MODELS = {0: "rational_polynomial", 1: "equidistant"}


def read_zed(sections: Values) -> Cameras | None:
    modes = [mode for mode in ZED_SIZES if f"LEFT_CAM_{mode}" in sections]
    if not modes:
        return None
    # ZED's tools write the decimal comma of the machine's language.
    sections = {
        name: {key: text.replace(",", ".") for key, text in values.items()} for name, values in sections.items()
    }
    left = [Calibration(_zed_lens(sections, "LEFT", mode), ORIGIN) for mode in modes]
    right = [
        Calibration(_zed_lens(sections, "RIGHT", mode), _zed_pose(sections["STEREO"], mode.lower())) for mode in modes
    ]
    return Cameras({"left": left, "right": right})


def _zed_lens(sections: Values, side: str, mode: str) -> Lens:
    own = sections[f"{side}_CAM_{mode}"]
    camera = Camera(*ZED_SIZES[mode], *(number(own, key) for key in ("fx", "fy", "cx", "cy")))
    terms = sections.get(f"{side}_DISTO") or own
    if "k4" in terms and "p1" not in terms:
        return Lens(camera, "equidistant", tuple(number(terms, key) for key in ("k1", "k2", "k3", "k4")))
    rest = (number(terms, key, 0) for key in ("p1", "p2", "k3", "k4", "k5", "k6"))
    return Lens(camera, "rational_polynomial", (number(terms, "k1"), number(terms, "k2"), *rest))


def _zed_pose(stereo: Values, mode: str) -> tuple[float, ...]:
    turn = np.array([number(stereo, f"{key}_{mode}") for key in ("rx", "cv", "rz")])
    shift = [
        -number(stereo, "baseline"),
        *(number(stereo, f"{key}_{mode}", number(stereo, key, 0)) for key in ("ty", "tz")),
    ]
    return floats(pose_from(cv2.Rodrigues(turn)[0], np.divide(shift, 1000)))


def read_depthai(values: Values) -> Cameras | None:
    if "cameraData" not in values:
        return None
    cameras = dict(values["cameraData"])

    def to_last(socket: int) -> np.ndarray:
        """Each camera has its pose in the next one's frame."""
        link = cameras[socket]["extrinsics"]
        if link["toCameraSocket"] < 0:
            return np.eye(4)
        shift = [number(link["translation"], axis) / 100 for axis in "xyz"]
        return to_last(link["toCameraSocket"]) @ pose_from(numbers(link, "rotationMatrix", 9), shift)

    def name(socket: int) -> str:
        return f"CAM_{chr(ord('A') + socket)}"

    by_name = {
        name(socket): [Calibration(_depthai_lens(camera), floats(np.linalg.inv(to_last(socket))))]
        for socket, camera in sorted(cameras.items())
    }
    pair = [values.get("stereoRectificationData", {}).get(f"{side}CameraSocket") for side in ("left", "right")]
    return Cameras(by_name, tuple(map(name, pair)) if set(pair) <= cameras.keys() else (), {"crops": True})


def _depthai_lens(camera: Values) -> Lens:
    size = size_from(number(camera, "width"), number(camera, "height"))
    model = DEPTHAI_MODELS.get(camera.get("cameraType", 0), f"cameraType {camera.get('cameraType')}")
    distortion = numbers(camera, "distortionCoeff")
    return Lens(
        camera_from(numbers(camera, "intrinsicMatrix", 9), size),
        model,
        distortion[:4] if model == "equidistant" else distortion,
    )
