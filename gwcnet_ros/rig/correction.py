"""Finds how far the right camera has turned since it was calibrated, from the rows of matched points."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.rig.lens import Camera

# Angles are about x, y and z of the frame in which the pair is matched: pitch, yaw and roll.
MAX_ANGLE = np.radians(2)
# Sound rigs read less than these; and no turn counts that moves the points by fewer rows than these.
SOUND_ANGLES, LEAST_ROWS = np.radians([0.03, 0.15, 0.06]), np.array([0.5, 0.1, 0.3])
POOLED, NEEDED = 9, 6  # frames
MIN_MATCHES = 25
POINT_NOISE = 0.15  # pixels
# What else moves rows in a sound rig, and by about how much: a focal length, and a baseline that leans down or ahead.
OTHER_ERRORS = np.array([5e-4, 4e-3, 8e-3])
MAX_RESIDUAL = 0.45  # rows that a turn may leave unexplained
# A sound calibration may have traded some yaw for cx. With no other sign of a knock, yaw must be this much clearer.
YAW_ALONE = 2.5


class Estimate(NamedTuple):
    angles: np.ndarray
    leverage: np.ndarray  # rows per radian that each angle alone explains
    residual: float


def estimate_turn(matches: np.ndarray, camera: Camera, cx_gap: float) -> Estimate:
    """The rotation vector that brings the right view's rows to the left's."""
    x = (matches[:, 2] - camera.cx + cx_gap) / camera.fx
    y = (matches[:, 3] - camera.cy) / camera.fy
    nearness = (matches[:, 0] - matches[:, 2] - cx_gap) / camera.fx
    down = matches[:, 1] - matches[:, 3]
    # These must not pass for yaw. What they do on average is left to pitch: rows that are off harm either way.
    others = np.stack([y, nearness, nearness * y], 1)
    effects = camera.fy * np.c_[-1 - y * y, x * y, x, others - others.mean(axis=0)]
    prior = np.diag((POINT_NOISE / np.r_[np.ones(3), OTHER_ERRORS]) ** 2)
    weights = np.ones(len(x))
    for _ in range(4):
        weighted = effects.T * weights
        inverse = np.linalg.inv(weighted @ effects + prior)
        fit = inverse @ (weighted @ down)
        weights = 1 / (1 + ((effects @ fit - down) / (2 * POINT_NOISE)) ** 2)
    unexplained = np.sort(np.abs(effects[:, :3] @ fit[:3] - down))[2 * len(x) // 3]
    leverage = 1 / np.sqrt(np.diag(inverse)[:3] * len(x))
    leverage[0] = camera.fy
    return Estimate(fit[:3], leverage, float(unexplained))


class Correction:
    """Pools estimates, and holds the turn that is applied to the right view. It is zero for a sound rig."""

    def __init__(self) -> None:
        self.angles = np.zeros(3)
        self.measured: np.ndarray | None = None  # pooled, whether or not it is applied
        self._estimates: deque[Estimate] = deque(maxlen=POOLED)
        self._is_explained = True
        self._sound_yaw: float | None = None  # what the rig read while nothing was wrong with it

    @property
    def matrix(self) -> np.ndarray:
        return np.asarray(cv2.Rodrigues(self.angles)[0])

    def update(self, matches: np.ndarray, camera: Camera, cx_gap: float, with_yaw: bool) -> None:
        """`matches` are of a pair that had the present correction."""
        if len(matches) < MIN_MATCHES:
            return
        rest = estimate_turn(matches, camera, cx_gap)
        total = cv2.Rodrigues(cv2.Rodrigues(rest.angles)[0] @ self.matrix)[0].ravel()
        self._estimates.append(rest._replace(angles=total * (1, with_yaw, 1)))
        if len(self._estimates) < NEEDED:
            return
        angles, leverage, residual = (np.array(each) for each in zip(*self._estimates, strict=True))
        middle, leverage = _median(angles), _median(leverage)
        # Yaw hardly moves rows, so a lens's own errors can mimic it. It must move them more than those do.
        least = np.maximum(SOUND_ANGLES, np.maximum(LEAST_ROWS, np.r_[0, _median(residual), 0]) / leverage)
        if (np.abs(angles - middle) < np.maximum(0.7 * least, 0.15 * np.abs(middle))).all(axis=1).sum() < NEEDED:
            return
        self.measured = middle = middle - (0, self._sound_yaw or 0, 0)
        self._is_explained = bool(_median(residual) < MAX_RESIDUAL)
        # An angle that is being corrected is given up later than it was taken up, so that depth does not flicker.
        wanted = np.where(np.abs(middle) > np.where(self.angles, least / 2, least), middle, 0)
        is_yaw_alone = self._sound_yaw is None and not (wanted[::2].any() or self.angles.any())
        if is_yaw_alone and abs(wanted[1]) * leverage[1] < YAW_ALONE * _median(residual):
            self._sound_yaw = float(middle[1])
        elif (
            self._is_explained
            and np.linalg.norm(wanted) <= 1.02 * MAX_ANGLE
            and (np.abs(wanted - self.angles) > least / 3).any()
        ):
            self.angles = wanted

    def fault(self, remedy: str) -> Fault | None:
        if self.measured is not None and self._is_explained and np.linalg.norm(self.measured) > 1.02 * MAX_ANGLE:
            return Fault(
                FaultKind.MISALIGNED,
                f"The right camera has turned by {describe(self.measured)}, which is too far to correct. {remedy}",
            )
        if not self.angles.any():
            return None
        return Fault(
            FaultKind.CORRECTED,
            f"The right camera has turned by {describe(self.angles)} since it was calibrated. That is being "
            "corrected; calibrate again when you can.",
        )


def describe(angles: np.ndarray) -> str:
    pitch, yaw, roll = np.degrees(angles).round(2) + 0.0
    return f"{pitch:.2f} degrees of pitch, {roll:.2f} of roll and {yaw:.2f} of yaw"


def _median(values: np.ndarray) -> np.ndarray:
    """NumPy's takes ten times as long for so few."""
    return np.sort(values, axis=0)[len(values) // 2]
