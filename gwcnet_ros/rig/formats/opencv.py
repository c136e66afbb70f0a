"""What programs save of OpenCV's stereo calibration, under the names that they commonly use."""

import re
from dataclasses import replace

import cv2
import numpy as np

from gwcnet_ros.rig.calibration import Calibration, camera_from, floats
from gwcnet_ros.rig.formats.base import NO_SIZE, ORIGIN, Cameras, Values, number, numbers, pose_from, size_from
from gwcnet_ros.rig.lens import Lens, Size

_K = "k|m|cm|mtx|cameramatrix|intrinsics?|intrinsicmatrix"
_D = "d|dist|distcoeffs?|distortion|distortioncoeff(?:icient)?s?|distcoefficients"
_R, _P = "r|rect|rectification(?:matrix)?", "p|proj|projmatrix|projection(?:matrix)?"
_ROTATION, _TRANSLATION = "r|rot|rotation(?:matrix)?", "t|trans|translation(?:vector)?"
_SIDES = (("left", "right"), ("l", "r"), ("1", "2"), ("0", "1"))
# The unit is that of the board's squares. A baseline in metres is in this range, and in no other unit is it.
METRES = (0.015, 0.5)


def belong_together(first: Values, second: Values) -> bool:
    """Whether one has the lenses, and the other the pose."""
    return bool(_pair(first, _K)) != bool(_pair(second, _K)) and bool(_key(first | second, _TRANSLATION))


def read_opencv(values: Values) -> Cameras | None:
    matrices = _pair(values, _K)
    if not matrices:
        return None
    size = _size(values, numbers(values, matrices[0], 9))
    distortions = _pair(values, _D) or ("D1", "D2")
    lenses = [_lens(values, k, d, size) for k, d in zip(matrices, distortions, strict=True)]
    turn = numbers(values, _key(values, _ROTATION) or "R", 9, 3)
    shift = numbers(values, _key(values, _TRANSLATION) or "T", 3)
    pose = pose_from(turn if len(turn) == 9 else cv2.Rodrigues(np.array(turn))[0], shift)
    cameras = [Calibration(lenses[0], ORIGIN), Calibration(lenses[1], floats(pose))]
    if (rotations := _pair(values, _R)) and (views := _pair(values, _P)):
        for side, (r, p) in enumerate(zip(rotations, views, strict=True)):
            rectified = camera_from(numbers(values, p, 12), size)
            cameras[side] = replace(cameras[side], rectified=rectified, rotation=numbers(values, r, 9))
    length = float(np.linalg.norm(shift))
    unknown = (
        ""
        if METRES[0] <= length <= METRES[1]
        else f"The cameras are {length:.4g} apart, in a unit that OpenCV's files do not give."
    )
    return Cameras.of(*cameras, has_size=size != NO_SIZE, unknown_unit=unknown)


def _lens(values: Values, matrix: str, coefficients: str, size: Size) -> Lens:
    distortion = numbers(values, coefficients, 4, 5, 8, 12, 14)
    if key := _key(values, "distortionmodel|cameramodel|model"):
        model = str(values[key]).strip('"').lower().replace("pinhole", "plumb_bob")
    elif key := _key(values, "fisheye|fisheyemodel|isfisheye"):
        model = "equidistant" if number(values, key) else "plumb_bob"
    elif len(distortion) == 4 and any(distortion):
        raise ValueError(
            "four coefficients may be a fisheye's or a pinhole lens's. Add `distortion_model`, with "
            "equidistant or plumb_bob"
        )
    else:
        model = "plumb_bob"
    return Lens(camera_from(numbers(values, matrix, 9), size), model, distortion)


def _size(values: Values, k: tuple[float, ...]) -> Size:
    if key := _key(values, "(?:image|img|frame)?(?:size|shape)|resolution"):
        first, second = numbers(values, key, 2, 3)[:2]
        # NumPy's shapes have the height first.
        return size_from(*((first, second) if (first - second) * (k[2] - k[5]) >= 0 else (second, first)))
    sides = [_key(values, f"(?:image|img|frame)?{side}") for side in ("width", "height")]
    return size_from(*(number(values, side) for side in sides)) if all(sides) else NO_SIZE


def _key(values: Values, pattern: str) -> str:
    return next((key for key in values if re.fullmatch(pattern, re.sub(r"[\W_]", "", key.lower()))), "")


def _pair(values: Values, names: str) -> tuple[str, str] | None:
    for sides in _SIDES:
        left, right = (_key(values, f"(?:{names}){side}|{side}(?:{names})") for side in sides)
        if left and right:
            return left, right
    return None
