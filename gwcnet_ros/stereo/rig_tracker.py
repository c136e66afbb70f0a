"""Keeps a rig true to its images: rectifies them, checks their rows, and follows a camera that turns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.rig.alignment import WARNING_OFFSET, Alignment, confirm_alignment, measure_alignment
from gwcnet_ros.rig.calibration import floats, square
from gwcnet_ros.rig.correction import Correction
from gwcnet_ros.rig.geometry import RectifiedRig
from gwcnet_ros.rig.lens import Camera, Size
from gwcnet_ros.rig.rectifier import Rectifier
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.stereo.mask import fitted_mask
from gwcnet_ros.stereo.matcher import StereoResult
from gwcnet_ros.stereo.views import Views

# Another reading of the calibration is taken if its rows are so many times better, and better by so many pixels.
CLEARLY_BETTER, CLEAR_MARGIN = 2, 0.25
TAKEN_FOR_RECTIFIED = Fault(
    FaultKind.MISALIGNED, "The images are not rectified: their rows line up with `rectify` true, so set `rectify`."
)
TAKEN_FOR_RAW = Fault(
    FaultKind.MISALIGNED, "The images are rectified already: their rows line up with `rectify` false, so unset it."
)


class RigTracker:
    """For one rig and one pair of image sizes. Without a rig, only pitch and roll are followed."""

    def __init__(
        self, rig: StereoRig | None, sizes: tuple[Size, Size], corrects: bool, mask: np.ndarray | None
    ) -> None:
        self.rig, self.sizes, self.corrects = rig, sizes, corrects
        self.alignment: Alignment | None = None  # stands until images tell otherwise
        self.correction = Correction()
        width, height = sizes[0]
        guess = Camera(width, height, max(sizes[0]), max(sizes[0]), width / 2, height / 2)
        self._readings = (rig or StereoRig.from_cameras(guess, guess, 0.1)).readings(*sizes)
        self._rectifier = lru_cache(maxsize=4)(Rectifier)
        self._mask = None if mask is None else fitted_mask(mask, sizes[0])
        self._shown = lru_cache(maxsize=2)(self._unmasked)
        self._has_remarked = False
        self._is_taken_wrongly = False  # raw images for rectified ones, or the reverse

    @property
    def rectified(self) -> RectifiedRig:
        """With the correction, if there is one."""
        return self._corrected(self._readings[0])

    def as_raw(self) -> RectifiedRig:
        """The corrected rig for the cameras' raw images, also if a driver has rectified those that come."""
        raw = self.rig and self.rig.raw is False and self.rig.taken_as(True, *self.sizes)
        return self._corrected(raw or self._readings[0])

    def rectify(self, left: np.ndarray, right: np.ndarray) -> Views:
        if len(self._readings) > 1:
            self._choose_reading(left, right)
        return self._apply(self.rectified, left, right)

    def check(self, views: Views, match: StereoResult, raw: tuple[np.ndarray, np.ndarray]) -> None:
        """`match` is of the turned views, and `raw` the images that they came from."""
        gap = views.rig.cx_gap if views.rig else 0.0
        found, is_sure = confirm_alignment(*views.grey, match.disparity, match.valid)
        # Only the wide search sees what lies beyond infinity, as half of a swapped pair may.
        if not is_sure or self.alignment is None or self.alignment.swapped:
            found = measure_alignment(*views.grey, gap) or found
        if not found:
            return
        was_aligned = self.alignment and self.alignment.is_aligned
        if self.alignment is None or self._is_taken_wrongly or (was_aligned and not found.is_aligned):
            self._is_taken_wrongly = self._other_way_is_better(raw, found)
        self.alignment = found
        if self.corrects and not self._is_taken_wrongly:
            camera = (views.rig or self._readings[0].resized(*views.left.shape[1::-1])).matched
            self.correction.update(found.matches, camera, gap, with_yaw=self.rig is not None)

    def faults(self) -> Iterator[Fault]:
        rig, remedy = self._readings[0], self._remedy()
        remarks, self._has_remarked = () if self._has_remarked else rig.remarks, True
        for doubt in (*rig.doubts, *remarks):
            yield Fault(FaultKind.DOUBTFUL_CALIBRATION, doubt)
        turn, rows = self.correction.fault(remedy), self.alignment and self.alignment.fault(remedy)
        if self._is_taken_wrongly:
            yield TAKEN_FOR_RAW if self.rig and self.rig.raw else TAKEN_FOR_RECTIFIED
        elif turn and turn.withholds:
            yield turn
        else:
            yield from filter(None, (rows, turn))

    def _corrected(self, rig: RectifiedRig) -> RectifiedRig:
        if not self.correction.angles.any():
            return rig
        left, right = rig.sources
        turn = rig.direction.matrix.T @ self.correction.matrix @ rig.direction.matrix
        return replace(rig, sources=(left, right._replace(rotation=floats(turn @ square(right.rotation)))))

    def _apply(self, rig: RectifiedRig, left: np.ndarray, right: np.ndarray) -> Views:
        first, second = map(self._rectifier, rig.sources)
        return Views(first(left), second(right), rig if self.rig else None, self._shown(first), second.real)

    def _unmasked(self, left: Rectifier) -> np.ndarray | None:
        return left.real if self._mask is None else left(self._mask) == 255

    def _misfit(self, rig: RectifiedRig, left: np.ndarray, right: np.ndarray) -> float:
        found = measure_alignment(*self._apply(rig, left, right).grey, rig.cx_gap)
        return found.misfit if found and not found.swapped else np.inf

    def _choose_reading(self, left: np.ndarray, right: np.ndarray) -> None:
        misfits = [self._misfit(rig, left, right) for rig in self._readings]
        best = int(np.argmin(misfits))
        if misfits[best] < np.inf:
            is_clear = _is_clearly_better(misfits[best], misfits[0])
            self._readings = (self._readings[best if is_clear else 0],)
            self.alignment, self.correction = None, Correction()

    def _other_way_is_better(self, raw: tuple[np.ndarray, np.ndarray], found: Alignment) -> bool:
        """Raw images must not pass for a knocked rig: a turn may mend their rows, but not their disparities."""
        if self.rig is None or self.rig.raw is None or found.misfit < CLEAR_MARGIN:
            return False
        other = self.rig.taken_as(not self.rig.raw, *self.sizes)
        if other is None or other.sources == self._readings[0].sources:
            return False
        misfit, own = self._misfit(other, *raw), found.misfit
        if self.correction.angles.any():  # a camera that has sprung back is off by the correction alone
            own = min(own, self._misfit(self._readings[0], *raw))
        return misfit < WARNING_OFFSET and _is_clearly_better(misfit, own)

    def _remedy(self) -> str:
        if self.rig is None:
            return "Raw images need a calibration, and `rectify`."
        if self.rig.raw is False:
            return "If the input is unrectified, set `rectify`; otherwise the rig was knocked: calibrate it again."
        return "Check that the images are raw, and from the cameras that were calibrated; or calibrate again."


def _is_clearly_better(misfit: float, other: float) -> bool:
    return other > max(CLEARLY_BETTER * misfit, misfit + CLEAR_MARGIN)
