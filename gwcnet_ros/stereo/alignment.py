"""Judges from the images whether a pair is in order and rectified. Confidence cannot name these causes."""

from dataclasses import dataclass

import cv2
import numpy as np

from gwcnet_ros.stereo.images import with_channels
from gwcnet_ros.stereo.views import Views, resize

WORKING_WIDTH = 800
FEATURES, MIN_MATCHES = 400, 20
WARNING_OFFSET, MAX_OFFSET = 1.0, 2.0
# Nearer to zero than this, a disparity says nothing about the order of the cameras.
TELLING_DISPARITY = 3.0


@dataclass(frozen=True)
class Alignment:
    offset: float = 0.0  # rows by which the right view lies below the left
    misfit: float = 0.0  # the typical distance, in rows, between the two views of a point
    swapped: bool = False

    @property
    def error(self) -> str:
        """Why depth must be withheld, if it must."""
        if self.misfit > MAX_OFFSET:
            return f"{self._misalignment} Depth is withheld."
        if self.swapped:
            return "The pair looks swapped, so depth is withheld. Exchange the left and right images."
        return ""

    @property
    def warning(self) -> str:
        return self._misalignment if WARNING_OFFSET < self.misfit <= MAX_OFFSET else ""

    @property
    def _misalignment(self) -> str:
        return (
            f"The right image is {abs(self.offset):.1f} px {'below' if self.offset > 0 else 'above'} the left, and "
            f"rows typically differ by {self.misfit:.1f} px. If the input is unrectified, set `rectify`; "
            "otherwise the rig was knocked, and needs calibrating again."
        )


def measure_alignment(views: Views) -> Alignment | None:
    """None if the images have too little in common to tell."""
    height, width = views.left.shape[:2]
    shrink = max(1.0, width / WORKING_WIDTH)
    left, right = (
        resize(with_channels(view, 1), round(width / shrink), max(1, round(height / shrink)))
        for view in (views.left, views.right)
    )
    across, down = (_displacements(left, right) * shrink).T
    if len(down) < MIN_MATCHES:
        return None
    # Chance matches scatter widely; true ones, even unrectified, keep near their rows.
    offset = float(np.median(down))
    true = np.abs(down - offset) < 0.03 * height + 2
    if true.sum() < max(MIN_MATCHES, 0.6 * len(down)):
        return None
    disparity = -across[true] - (views.rig.cx_gap if views.rig else 0)
    behind, ahead = (disparity < -TELLING_DISPARITY).mean(), (disparity > TELLING_DISPARITY).mean()
    return Alignment(offset, float(np.median(np.abs(down[true]))), swapped=bool(behind > 0.25 and behind > 5 * ahead))


def _displacements(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Nx2: from distinctive points in the left view to their matches in the right, to a fraction of a pixel."""
    # Equal histograms, because the sub-pixel step assumes equal brightness.
    left, right = cv2.equalizeHist(left), cv2.equalizeHist(right)
    detector, described = cv2.ORB.create(FEATURES, nlevels=1), []
    for image in (left, right):
        points = detector.detect(image)
        for point in points:
            point.angle = 0  # stereo views are not rotated, and upright descriptors tell more apart
        described.append(detector.compute(image, points))
    (left_points, left_codes), (right_points, right_codes) = described
    if min(len(left_points), len(right_points)) < MIN_MATCHES:
        return np.empty((0, 2))
    candidates = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(left_codes, right_codes, 2)
    matches = [best for best, second in candidates if best.distance < 0.7 * second.distance]
    if not matches:
        return np.empty((0, 2))
    start = np.array([left_points[match.queryIdx].pt for match in matches], np.float32)
    rough = np.array([right_points[match.trainIdx].pt for match in matches], np.float32)
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        left, right, start, rough, winSize=(11, 11), maxLevel=0, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return (end - start)[found[:, 0] == 1]
