"""From a rectified pair and its rig to depth and points."""

from functools import cached_property

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.settings import DepthSettings
from gwcnet_ros.stereo.colours import colour_disparity
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.matcher import StereoMatcher, StereoResult
from gwcnet_ros.stereo.rig import StereoRig

INVALID_DISPARITY = -1.0
# Something infinitely far may read this many pixels beyond infinity; more is a false match.
INFINITY_TOLERANCE = 1.0


class StereoFrame:
    """One matched pair. Each output is computed when it is first read."""

    def __init__(
        self,
        match: StereoResult,
        disparity_range: int,
        image: np.ndarray,
        rig: StereoRig | None,
        settings: DepthSettings,
    ) -> None:
        self.match, self.disparity_range, self.image = match, disparity_range, image
        self._rig, self._settings = rig, settings

    @property
    def rig(self) -> StereoRig:
        if self._rig is None:
            raise InputError("Depth needs a calibration; pass a StereoRig.")
        return self._rig

    def take_colours_from(self, image: np.ndarray) -> None:
        """Colours the cloud from another image of the left view."""
        if image.shape[:2] != self.image.shape[:2]:
            raise InputError("The colour image's size differs from the left image's; publish both at one resolution.")
        self.image = checked_pair(image, self.image)[0]

    @property
    def disparity_limits(self) -> tuple[float, float]:
        return max(0.0, -self.rig.cx_gap), self.disparity_range - self.rig.cx_gap

    @cached_property
    def disparity(self) -> np.ndarray:
        """Focal length x baseline / depth, in pixels; INVALID_DISPARITY where unknown."""
        disparity, valid, gap = self.match.disparity, self.match.valid, self.rig.cx_gap
        if gap:
            disparity = disparity - np.float32(gap)
            valid = valid & (disparity >= -INFINITY_TOLERANCE)
            np.maximum(disparity, 0, out=disparity)
        return cv2.copyTo(disparity, valid.view(np.uint8), np.full_like(disparity, INVALID_DISPARITY))

    @cached_property
    def depth(self) -> np.ndarray:
        """Metres along the optical axis: NaN where unknown, +Inf too far, -Inf too near."""
        with np.errstate(divide="ignore", over="ignore"):
            depth = np.float32(self.rig.depth_times_disparity) / self.disparity
        np.copyto(depth, np.nan, where=self.disparity < 0)
        if self._settings.max_depth:
            np.copyto(depth, np.inf, where=depth > self._settings.max_depth)
        if self._settings.min_depth:
            np.copyto(depth, -np.inf, where=depth < self._settings.min_depth)
        return depth

    @cached_property
    def cloud(self) -> np.ndarray:
        """float32 HxWx3 of x, y, z; NaN without a finite depth. `use_color` adds a value with the bits 0x00RRGGBB."""
        z = np.where(np.isinf(self.depth), np.float32("nan"), self.depth)
        planes = [z * self.rig.rays[0], z * self.rig.rays[1], z]
        if self._settings.use_color:
            packed = cv2.cvtColor(self.image, cv2.COLOR_GRAY2BGRA if self.image.ndim == 2 else cv2.COLOR_RGB2BGRA)
            planes.append((packed.view(np.uint32)[..., 0] & np.uint32(0xFFFFFF)).view(np.float32))
        return cv2.merge(planes)

    @cached_property
    def disparity_color(self) -> np.ndarray:
        """An RGB picture of the disparity. It needs no calibration."""
        return colour_disparity(self.match.disparity, self.match.valid, self.disparity_range)


class StereoPipeline:
    def __init__(self, matcher: StereoMatcher, settings: DepthSettings | None = None) -> None:
        self.matcher, self.settings = matcher, settings or DepthSettings()

    def __call__(self, left: np.ndarray, right: np.ndarray, rig: StereoRig | None = None) -> StereoFrame:
        """Without a rig, the frame has only `match` and `disparity_color`."""
        left, right = checked_pair(left, right)
        rig = rig and rig.fitted_to(left.shape[1], left.shape[0])
        return StereoFrame(self.matcher(left, right), self.matcher.disparity_range, left, rig, self.settings)
