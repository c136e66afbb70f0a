"""Chooses the rectified views of two calibrated cameras: the calibration's own if they are sound, or else ours."""

from dataclasses import replace
from math import isclose

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import IDENTITY, Calibration, floats, is_rotation, square
from gwcnet_ros.rig.geometry import Direction, RectifiedRig, Source
from gwcnet_ros.rig.lens import Camera, Lens

MIN_BASELINE, MAX_BASELINE = 0.005, 2.0
# The focal length gives way by up to this much, if the whole view then fits the image.
MOST_SHRINKING = 0.85
# Rays are tried out to this tangent: 68 degrees. Beyond it a flat image is too stretched to be of use.
WIDEST_TANGENT = 2.5
MISPLACED = "CameraInfo puts the right camera on the left, and the images do not. Using the baseline's size."


def readings(left: Calibration, right: Calibration, baseline: float, raw: bool) -> list[RectifiedRig]:
    """The likeliest first. There are several where only the images can tell which camera is which."""
    rig = _rectify(left, right, baseline, raw)
    if rig.direction is not Direction.LEFT:
        return [rig]
    exchanged = (
        [_rectify(right, left, baseline, raw)] if raw and left.lens.camera.size == right.lens.camera.size else []
    )
    if left.pose:
        return [rig, *exchanged]
    # Drivers often give P[3] the wrong sign. A negative one in the left camera is depthai-ros's convention.
    remarks = (MISPLACED,) if _views(left, right)[1].tx else ()
    return [replace(rig, direction=Direction.RIGHT, remarks=remarks), *exchanged, rig]


def _rectify(left: Calibration, right: Calibration, baseline: float, raw: bool) -> RectifiedRig:
    for side, each in (("left", left), ("right", right)):
        if each.rectified and each.rectified.is_blank:
            raise InputError(
                f"The {side} CameraInfo has no usable size or matrix P, so the camera is not calibrated. "
                "Calibrate the pair; the `baseline` setting alone cannot replace a focal length."
            )
        if raw:
            each.lens.check(side)
            if not is_rotation(square(each.rotation)):
                raise InputError(
                    f"The {side} camera's K, D or R is missing or wrong: R is no rotation. Calibrate the pair."
                )
        elif each.rectified:
            each.rectified.check_focal_length(side)
    if not raw:
        rig = _as_rectified(left, right, baseline)
    elif _has_sound_views(left, right):
        rig = _with_given_views(left, right, baseline)
    else:
        rig = _with_our_views(left, right, baseline)
    return replace(rig, doubts=tuple(dict.fromkeys([*left.doubts, *right.doubts, *rig.doubts])))


def _views(left: Calibration, right: Calibration) -> tuple[Camera, Camera]:
    assert left.rectified is not None
    assert right.rectified is not None
    return left.rectified, right.rectified


def _offset(left: Calibration, right: Calibration, baseline: float) -> np.ndarray:
    """Where the two P put the right camera, in the rectified frame."""
    first, second = (np.array([c.tx / c.fx, c.ty / c.fy, 0]) for c in _views(left, right))
    if (left.p_is_turned or right.p_is_turned) and not baseline:
        raise InputError(
            "P is K x R, as ROS's calibrator writes it for fisheyes, so its P[3] was made with a focal length that it "
            "does not hold. Set `baseline` to the distance between the cameras in metres, or use `gwcnet calibrate`."
        )
    offset = first - second
    offset[np.argmin(np.abs(offset[:2])) if offset.any() else 1] = (
        0  # KITTI's cameras are a few millimetres off their line
    )
    return offset if offset.any() or not baseline else np.array([baseline, 0, 0])


def _measure(offset: np.ndarray, override: float) -> tuple[Direction, float]:
    axis, length = int(np.argmax(np.abs(offset[:2]))), override or float(np.linalg.norm(offset))
    if override and not MIN_BASELINE <= override <= MAX_BASELINE:
        raise InputError(f"`baseline` is {override:g} m; it must be from {MIN_BASELINE} to {MAX_BASELINE:g} m.")
    if not MIN_BASELINE <= length <= MAX_BASELINE:
        cause = "it is probably in millimetres or centimetres"
        if length < MIN_BASELINE:
            cause = "both cameras have about the same P[3] or position"
        raise InputError(
            f"The calibration gives a baseline of {length:.4g} m: {cause}. "
            "Correct it, or set `baseline` to the distance between the cameras in metres."
        )
    return next(each for each in Direction if (each.axis, each.sign < 0) == (axis, offset[axis] < 0)), length


def _mismatch(left: Calibration, right: Calibration) -> tuple[float, float]:
    """How the two P differ where a rectified pair's cannot: in focal length, as a share, and in rows."""
    first, second = _views(left, right)
    vertical = abs(first.ty - second.ty) > abs(first.tx - second.tx)
    centres = [
        (c.cx + each.window[0] if vertical else c.cy + each.window[1]) for c, each in ((first, left), (second, right))
    ]
    return max(abs(first.fx / second.fx - 1), abs(first.fy / second.fy - 1)), abs(centres[0] - centres[1])


def _agree(left: Calibration, right: Calibration) -> bool:
    focal, rows = _mismatch(left, right)
    return focal < 1e-4 and rows < 0.05


def _nearly_agree(left: Calibration, right: Calibration) -> bool:
    focal, rows = _mismatch(left, right)
    return focal <= 0.01 and rows <= 2


def _not_one_pair(left: Calibration, right: Calibration) -> InputError:
    first, second = (f"{c.width}x{c.height}, fx {c.fx:.1f}, fy {c.fy:.1f}, cy {c.cy:.1f}" for c in _views(left, right))
    return InputError(
        f"The left P ({first}) and the right ({second}) are not of one rectified pair. "
        "Calibrate the cameras together, as a stereo pair."
    )


def _partner(view: Camera, other: Camera, direction: Direction) -> Camera:
    """The right view: the left one, with the principal point that it has along the baseline."""
    return replace(view, cy=other.cy) if direction.axis else replace(view, cx=other.cx)


def _as_rectified(left: Calibration, right: Calibration, baseline: float) -> RectifiedRig:
    first, second = (replace(c, tx=0.0, ty=0.0) for c in _views(left, right))
    doubts: tuple[str, ...] = ()
    if left.p_is_turned or right.p_is_turned:
        raise InputError("P is K x R, as ROS's calibrator writes it for fisheyes, and fits no image. Set `rectify`.")
    if not _agree(left, right):
        # OAK drivers give each lens's own K, and rectify both images to that of the camera with no offset.
        per_lens = (first, second) == (left.lens.camera, right.lens.camera) and IDENTITY not in (
            left.rotation,
            right.rotation,
        )
        if first.size != second.size or not (per_lens or _nearly_agree(left, right)):
            raise _not_one_pair(left, right)
        first = second = second if _views(left, right)[0].tx else first
        doubts = (
            "The two P differ in focal length or cy, as no rectified pair's do. Using one for both, without a gap "
            "between their cx; correct the driver's CameraInfo.",
        )
    direction, length = _measure(_offset(left, right, baseline), baseline)
    partner = _partner(first, second, direction)
    sources = Source(Lens(first), IDENTITY, first), Source(Lens(second), IDENTITY, partner)
    return RectifiedRig(first, partner, length, sources, direction, doubts=doubts)


def _has_sound_views(left: Calibration, right: Calibration) -> bool:
    if not (left.rectified and right.rectified) or left.p_is_turned or right.p_is_turned or not _agree(left, right):
        return False
    view = left.rectified
    centred = abs(view.cx / view.width - 0.5) < 1 and abs(view.cy / view.height - 0.5) < 1
    return (centred or any(left.window)) and 0.5 < view.fx / left.lens.focal_length < 2


def _with_given_views(left: Calibration, right: Calibration, baseline: float) -> RectifiedRig:
    """Other nodes rectify to these views too, and TF's frame is taken to be theirs."""
    direction, length = _measure(_offset(left, right, baseline), baseline)
    view = replace(_views(left, right)[0], tx=0.0, ty=0.0)
    partner = _partner(view, _views(left, right)[1], direction)
    sources = Source(left.lens, left.rotation, view), Source(right.lens, right.rotation, partner)
    return RectifiedRig(view, partner, length, sources, direction)


def _pose(left: Calibration, right: Calibration, baseline: float) -> tuple[np.ndarray, np.ndarray]:
    """The rotation from the left camera's frame to the right's, and where the right camera is in the left's."""
    if left.pose and right.pose:
        pose = square(right.pose) @ np.linalg.inv(square(left.pose))
        if not is_rotation(pose[:3, :3]):
            raise InputError("The pose between the cameras holds no rotation matrix. Calibrate the pair.")
        return pose[:3, :3], -pose[:3, :3].T @ pose[:3, 3]
    calibrated_apart = left.rotation == right.rotation == IDENTITY and not (left.lens.is_ideal and right.lens.is_ideal)
    if calibrated_apart and not _nearly_agree(left, right):
        raise _not_one_pair(left, right)
    first, second = square(left.rotation), square(right.rotation)
    return second.T @ first, first.T @ _offset(left, right, baseline)


def _with_our_views(left: Calibration, right: Calibration, baseline: float) -> RectifiedRig:
    """As near to the left camera's own frame, size and resolution as the baseline allows."""
    between, offset = _pose(left, right, baseline)
    direction, length = _measure(offset, baseline)
    if abs(offset[2]) > np.hypot(*offset[:2]):
        raise InputError("One camera is in front of the other, and no flat image has such a pair's rows in line.")
    along = direction.sign * offset / np.linalg.norm(offset)
    ahead = np.array([0, 0, 1.0]) - along[2] * along
    ahead /= np.linalg.norm(ahead)
    rotation = np.array(
        [np.cross(along, ahead), along, ahead] if direction.axis else [along, np.cross(ahead, along), ahead]
    )
    # Files round their rotations.
    rotations = [cv2.Rodrigues(cv2.Rodrigues(each)[0])[0].round(12) + 0.0 for each in (rotation, rotation @ between.T)]
    view = _common_view((left.lens, right.lens), rotations)
    first, second = (Source(each.lens, floats(turn), view) for each, turn in zip((left, right), rotations, strict=True))
    return RectifiedRig(view, view, length, (first, second), direction, first.rotation)


def _common_view(lenses: tuple[Lens, Lens], rotations: list[np.ndarray]) -> Camera:
    own, focal = lenses[0].camera, lenses[0].focal_length
    if lenses[0].is_ideal and lenses[0] == lenses[1] and np.allclose(rotations, np.eye(3)):
        return own
    middle = (rotations[0][:, 2] + rotations[1][:, 2]) / (rotations[0][2, 2] + rotations[1][2, 2] + 1e-9)
    spans = []
    for axis in (0, 1):  # barrel distortion leaves least room on the lines through the middle
        rays = np.tile(middle, (4001, 1))
        rays[:, axis] = np.linspace(-WIDEST_TANGENT, WIDEST_TANGENT, len(rays))
        seen = rays[lenses[0].sees(rays @ rotations[0]) & lenses[1].sees(rays @ rotations[1]), axis]
        if not len(seen):
            raise InputError("The two cameras have no view in common. Check that they are one stereo pair.")
        spans.append((seen[0], seen[-1]))
    low, high = np.transpose(spans)
    fitting = float(np.max((np.array(own.size) - 1) / (high - low + 1e-9)))
    if isclose(fitting, focal, rel_tol=1 - MOST_SHRINKING):
        focal = fitting
    return Camera(*own.size, focal, focal, *floats((np.array(own.size) - 1 - focal * (low + high)) / 2))
