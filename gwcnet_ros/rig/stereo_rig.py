"""A rig, whatever file or message it came from."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import Calibration
from gwcnet_ros.rig.formats import CalibrationFile, read_calibration
from gwcnet_ros.rig.geometry import RectifiedRig
from gwcnet_ros.rig.lens import Camera, Size
from gwcnet_ros.rig.rectification import readings
from gwcnet_ros.settings import RigSettings


@dataclass(frozen=True)
class StereoRig:
    """Two lenses, and the pose between them."""

    calibration: CalibrationFile
    raw: bool | None  # whether the images still have to be rectified; None lets them tell
    baseline_override: float = 0.0

    def __post_init__(self) -> None:
        _ = self.nominal  # refuses now what can never work

    @classmethod
    def from_cameras(cls, left: Camera, right: Camera, baseline: float = 0.0) -> "StereoRig":
        """For rectified images. A positive `baseline` overrides the one in the cameras' `tx`."""
        return cls(CalibrationFile.of(*map(Calibration.of_rectified, (left, right))), False, baseline)

    @classmethod
    def from_files(
        cls,
        path: str | os.PathLike,
        right_path: str | os.PathLike | None = None,
        *,
        cameras: Sequence[str] | str = (),
        baseline: float = 0.0,
        rectify: bool | None = None,
    ) -> "StereoRig":
        """Images are taken to be raw, unless `rectify` is false or their rows show that they are rectified."""
        calibration = read_calibration([os.fspath(each) for each in (path, right_path) if each], cameras)
        return cls(calibration, rectify, baseline)

    @classmethod
    def from_settings(cls, settings: RigSettings) -> "StereoRig | None":
        """None if the settings name no file."""
        if not settings.calibration_files:
            return None
        calibration = read_calibration(settings.calibration_files, settings.cameras)
        return cls(calibration, settings.rectify or calibration.is_for_raw_images, settings.baseline)

    @property
    def nominal(self) -> RectifiedRig:
        """The rectified pair, for images of the calibrated size."""
        left, right = (
            each.rectified if self.raw is False and each.rectified else each.lens.camera
            for each in self.calibration.modes[0]
        )
        guess = round(2 * left.cx), round(2 * left.cy)
        return self.readings(*((left.size, right.size) if self.calibration.has_size else (guess, guess)))[0]

    @property
    def left(self) -> Camera:
        return self.nominal.left

    @property
    def baseline(self) -> float:
        return self.nominal.baseline

    def readings(self, left_size: Size, right_size: Size) -> tuple[RectifiedRig, ...]:
        """How to rectify images of these sizes. If there are several ways, their rows tell which is right."""
        return _readings(self.calibration, self.raw, self.baseline_override, left_size, right_size)

    def taken_as(self, raw: bool, left_size: Size, right_size: Size) -> RectifiedRig | None:
        """The pair if the images were raw, or were not; None if they cannot be."""
        try:
            return _readings(self.calibration, raw, self.baseline_override, left_size, right_size)[0]
        except InputError:
            return None


@lru_cache(maxsize=16)
def _readings(file: CalibrationFile, raw: bool | None, baseline: float, *sizes: Size) -> tuple[RectifiedRig, ...]:
    if raw is None:
        found: list[RectifiedRig] = []
        if not file.is_for_raw_images:
            with suppress(InputError):
                found += _readings(file, False, baseline, *sizes)
        left = file.modes[0][0]
        # Only KITTI's files have a size for each.
        if not (found and left.rectified and sizes[0] == left.rectified.size != left.lens.camera.size):
            found = [*_readings(file, True, baseline, *sizes), *found]
        return tuple(dict.fromkeys(found))
    if not raw and file.is_for_raw_images:
        raise InputError("This calibration describes raw images only. Give those, and set `rectify`.")
    if baseline == 0 and file.unknown_unit:
        raise InputError(f"{file.unknown_unit} Set `baseline` to the distance between the cameras in metres.")
    pair = _mode(file, sizes[0])
    if sizes[0] != sizes[1] and pair[0].lens.camera.size == pair[1].lens.camera.size:
        left_text, right_text = (_text(size) for size in sizes)
        raise InputError(
            f"The left image is {left_text} but the right is {right_text}; set both cameras to one resolution."
        )
    left, right = (_fitted(each, size, raw, file) for each, size in zip(pair, sizes, strict=True))
    return tuple(readings(left, right, baseline, raw))


def _mode(file: CalibrationFile, size: Size) -> tuple[Calibration, Calibration]:
    by_size = {left.lens.camera.size: (left, right) for left, right in file.modes}
    if len(by_size) > 1 and size not in by_size:
        raise InputError(
            f"The images are {_text(size)}, and the calibration is for {', '.join(map(_text, by_size))}. "
            "Give them as the camera took them; `scale` shrinks them."
        )
    return by_size.get(size, file.modes[0])


def _fitted(calibration: Calibration, size: Size, raw: bool, file: CalibrationFile) -> Calibration:
    """For images of another size than the calibration's."""
    known = calibration.lens.camera if raw or not calibration.rectified else calibration.rectified
    if known.size == size or (file.has_size and known.is_blank):
        return calibration
    sizes = f"The images are {_text(size)} but the calibration describes {_text(known.size)}"
    doubts = calibration.doubts
    if not file.has_size:
        if not (0.35 < known.cx / size[0] < 0.65 and 0.3 < known.cy / size[1] < 0.7):
            raise InputError(
                f"The calibration gives no size, and its principal point ({known.cx:.0f}, {known.cy:.0f}) is far from "
                f"the middle of {_text(size)}. Give images of the size that was calibrated."
            )
    elif not file.crops or size[1] * known.width > known.height * size[0]:
        if abs(known.height * size[0] / known.width - size[1]) > 1:
            raise InputError(f"{sizes}, another aspect ratio. Give the calibration of this resolution.")
        doubts += (f"{sizes}; scaling the calibration. That is wrong if the camera crops instead of resizing.",)

    def fit(camera: Camera) -> Camera:
        if not file.has_size:
            return camera.cropped(0, 0, *size)
        if camera.is_blank:
            return camera
        if file.crops:
            height = round(size[1] * camera.width / size[0])
            return camera.cropped(0, (camera.height - height) / 2, camera.width, height).resized(*size)
        return camera.resized(
            round(camera.width * size[0] / known.width), round(camera.height * size[1] / known.height)
        )

    return replace(
        calibration,
        lens=replace(calibration.lens, camera=fit(calibration.lens.camera)),
        rectified=calibration.rectified and fit(calibration.rectified),
        window=tuple(start * size[0] / (known.width or 1) for start in calibration.window),  # type: ignore[arg-type]
        doubts=doubts,
    )


def _text(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
