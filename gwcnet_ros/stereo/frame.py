"""One matched pair, its faults, and the depth and points that follow from it."""

from functools import cached_property
from math import inf

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import Fault
from gwcnet_ros.navigation.clouds import clearing_points, default_range, obstacle_points
from gwcnet_ros.rig.alignment import Alignment
from gwcnet_ros.rig.geometry import RectifiedRig
from gwcnet_ros.settings import DepthSettings
from gwcnet_ros.stereo.colours import colour_disparity
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.matcher import StereoResult
from gwcnet_ros.stereo.views import Views, resize

INVALID_DISPARITY = -1.0
# Something infinitely far may read this many pixels beyond infinity; more is a false match.
INFINITY_TOLERANCE = 1.0


class StereoFrame:
    """Each output is computed when it is first read. Reading one that a fault withholds raises the fault."""

    def __init__(
        self,
        match: StereoResult,
        views: Views,
        alignment: Alignment | None,
        faults: tuple[Fault, ...],
        search: range,
        settings: DepthSettings,
    ) -> None:
        self.match = match  # its disparity is x in the left view less x in the right
        self.alignment = alignment
        self.faults = faults
        self.image = self.colours = views.left
        self._views, self._search, self._settings = views, search, settings

    def withholds(self, output: str) -> Fault | None:
        return next((fault for fault in self.faults if output in fault.withholds), None)

    @property
    def rig(self) -> RectifiedRig:
        if self._views.rig is None:
            raise InputError("Depth needs a calibration; pass a StereoRig.")
        return self._views.rig

    def take_colours_from(self, image: np.ndarray) -> None:
        """Colours the cloud from another image of the left view."""
        height, width = self.image.shape[:2]
        if abs(image.shape[0] * width / image.shape[1] - height) > 1 + height / width:
            raise InputError("The colour image's aspect ratio differs from the left image's; publish the same view.")
        image = resize(image, width, height)
        self.colours = checked_pair(image, image)[0]

    @property
    def valid_share(self) -> float:
        return self._views.valid_share(self.match)

    @property
    def disparity_limits(self) -> tuple[float, float]:
        lowest = self._search.start - self.rig.cx_gap
        return max(0.0, lowest), lowest + len(self._search)

    @cached_property
    def disparity(self) -> np.ndarray:
        """Focal length x baseline / depth, in pixels; INVALID_DISPARITY where unknown."""
        self._require("disparity")
        disparity, valid, gap = self.match.disparity, self.match.valid, self.rig.cx_gap
        if gap or self._search.start < 0:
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
        planes = [z * ray for ray in self.rig.rays]
        if self._settings.use_color:
            packed = cv2.cvtColor(self.colours, cv2.COLOR_GRAY2BGRA if self.colours.ndim == 2 else cv2.COLOR_RGB2BGRA)
            planes.append((packed.view(np.uint32)[..., 0] & np.uint32(0xFFFFFF)).view(np.float32))
        return cv2.merge(planes)

    @cached_property
    def disparity_color(self) -> np.ndarray:
        """An RGB picture of the disparity. It needs no calibration."""
        return colour_disparity(self.match.disparity - self._search.start, self.match.valid, len(self._search))

    @cached_property
    def obstacles(self) -> np.ndarray:
        """Nx3 points for a costmap to mark."""
        self._require("obstacles")
        return obstacle_points(
            self.disparity, self.rig, self._settings.min_depth, self._nav_range(self._settings.max_depth)
        )

    @cached_property
    def clearing(self) -> np.ndarray:
        """Nx3 ends of rays for a costmap to clear."""
        self._require("clearing")
        estimate = self.match.disparity - np.float32(self.rig.cx_gap)
        return clearing_points(estimate, self.disparity >= 0, self.rig, self._nav_range())

    def _require(self, output: str) -> None:
        if fault := self.withholds(output):
            raise InputError(str(fault))

    def _nav_range(self, limit: float = 0.0) -> float:
        return min(self._settings.nav_range or default_range(self.rig), limit or inf)
