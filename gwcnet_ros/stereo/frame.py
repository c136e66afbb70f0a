"""One matched pair, its faults, and the depth and points that follow from it."""

from functools import cached_property
from math import inf

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import Fault
from gwcnet_ros.navigation.floor import Floor
from gwcnet_ros.navigation.grid import Grid, NearThings
from gwcnet_ros.navigation.navigator import Navigation, Navigator, default_range
from gwcnet_ros.rig.alignment import Alignment
from gwcnet_ros.rig.geometry import Direction, RectifiedRig
from gwcnet_ros.settings import DepthSettings
from gwcnet_ros.stereo.colours import colour_disparity
from gwcnet_ros.stereo.images import checked_pair, with_channels
from gwcnet_ros.stereo.matcher import StereoResult
from gwcnet_ros.stereo.too_near import find_too_near
from gwcnet_ros.stereo.views import Views, resize

INVALID_DISPARITY = -1.0
# Something infinitely far may read this many pixels beyond infinity; more is a false match.
INFINITY_TOLERANCE = 1.0
STRIP_PIXELS = 20_000  # so many are worked on together, and stay in the processor's cache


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
        navigator: Navigator,
        time: float,
    ) -> None:
        """`match` is of the turned views."""
        self.match = views.upright(match)  # its disparity is x in the left view less x in the right
        self.alignment = alignment
        self.faults = faults  # reading `obstacles`, `clearing` or `floor` may add warnings
        self.image = self.colours = views.left
        self._views, self._search, self._settings = views, search, settings
        self._turned, self._navigator, self._time = match, navigator, time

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

    @cached_property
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
        if (near := self._near.disparity) is not None:
            is_near = cv2.resize((near > 0).view(np.uint8), depth.shape[::-1], interpolation=cv2.INTER_NEAREST).view(
                bool
            )
            shown = True if self._views.left_real is None else self._views.left_real
            np.copyto(depth, -np.inf, where=is_near & np.isnan(depth) & shown)
        return depth

    @cached_property
    def depth_millimetres(self) -> np.ndarray:
        """uint16; 0 without a finite depth, or from 65.535 m on."""
        millimetres = cv2.multiply(np.fmin(np.fmax(self.depth, 0), 70), 1000.0, dtype=cv2.CV_16U)
        return cv2.threshold(millimetres, 2**16 - 2, 0, cv2.THRESH_TOZERO_INV)[1]

    @cached_property
    def cloud(self) -> np.ndarray:
        """float32 HxWx3 of x, y, z; NaN without a finite depth. `use_color` adds a value with the bits 0x00RRGGBB."""
        cloud = np.empty((*self.depth.shape, 3 + self._settings.use_color), np.float32)
        for start in range(0, len(cloud), strip := STRIP_PIXELS // cloud.shape[1]):
            rows = np.s_[start : start + strip]
            z = cv2.scaleAdd(self.depth[rows], 0, self.depth[rows])  # infinity becomes NaN
            planes = [z * (ray[rows] if len(ray) > 1 else ray) if ray.size > 1 else z for ray in self.rig.rays]
            cv2.merge([*planes, _packed(self.colours[rows])] if self._settings.use_color else planes, cloud[rows])
        return cloud

    @cached_property
    def disparity_color(self) -> np.ndarray:
        """An RGB picture of the disparity. It needs no calibration."""
        return colour_disparity(self.match.disparity - self._search.start, self.match.valid, len(self._search))

    @property
    def obstacles(self) -> np.ndarray:
        """Nx3 points for a costmap to mark."""
        self._require("obstacles")
        return self.navigation.obstacles

    @property
    def clearing(self) -> np.ndarray:
        """Nx3 ends of rays for a costmap to clear."""
        self._require("clearing")
        return self.navigation.clearing

    @property
    def floor(self) -> Floor | None:
        """The camera's `height`, `pitch` and `roll` over it."""
        return self.navigation.floor

    @cached_property
    def navigation(self) -> Navigation:
        """The pipeline remembers those frames of which this is read."""
        views, settings, near = self._views, self._settings, self._near
        image = views.grey[0] if views.direction is Direction.RIGHT else with_channels(views.left, 1)
        grid = Grid(self.disparity, image, views.left_real, near, self.rig, self.disparity_limits[1])
        is_blind = self.valid_share < settings.nav_min_valid
        depths = settings.min_depth, settings.max_depth or inf
        found = self._navigator(grid, self._time, settings.nav_range or default_range(self.rig), depths, is_blind)
        self.faults += found.faults
        return found

    @cached_property
    def _near(self) -> NearThings:
        near = find_too_near(*self._views.grey, self._turned.disparity, self._turned.valid, self._search)
        disparity, unexplained = (None if each is None else self._views.direction.turn_back(each) for each in near)
        if disparity is not None:
            disparity = (disparity - np.float32(self.rig.cx_gap)) * (disparity > 0)
        return NearThings(disparity, unexplained)

    def _require(self, output: str) -> None:
        if fault := self.withholds(output):
            raise InputError(str(fault))


def _packed(colours: np.ndarray) -> np.ndarray:
    packed = cv2.cvtColor(colours, cv2.COLOR_GRAY2BGRA if colours.ndim == 2 else cv2.COLOR_RGB2BGRA).view(np.uint32)
    packed &= np.uint32(0xFFFFFF)
    return packed[..., 0].view(np.float32)
