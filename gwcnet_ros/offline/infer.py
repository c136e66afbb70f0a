"""Matches every pair, and writes the files that were asked for. Reading, matching and writing overlap."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from gwcnet_ros.errors import InputError, SettingError
from gwcnet_ros.offline.image_pairs import NamedPair, PairSource
from gwcnet_ros.offline.summary import SpotChecks, Summary, ahead
from gwcnet_ros.offline.writers import FILE_KINDS, FileKind, Findings
from gwcnet_ros.rig.calibration_files import configured_calibrations
from gwcnet_ros.rig.geometry import Camera, StereoRig
from gwcnet_ros.settings import InferSettings
from gwcnet_ros.stereo.alignment import Alignment
from gwcnet_ros.stereo.files import KITTI_LIMIT
from gwcnet_ros.stereo.images import checked_pair
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.stereo.views import Calibrator, Views
from gwcnet_ros.streams.outputs import Stage
from gwcnet_ros.streams.stream import FAILED_PIXELS

MOSTLY_INVALID = (
    "Under a fifth of the view is valid. Check that these are the left and right views of one rectified pair, "
    "and that --disparity-range reaches the nearest things."
)


class Result(NamedTuple):
    name: str
    findings: Findings | None
    stage: Stage
    errors: list[str]
    warnings: list[str]


class Inference:
    """Refuses all that can be known to be wrong before it loads the model."""

    def __init__(self, source: PairSource, folder: Path, kinds: Iterable[str], settings: InferSettings) -> None:
        self._source, self._folder, self._settings = source, folder, settings
        self._products = {kind: FILE_KINDS[kind] for kind in kinds}
        self._calibrations = configured_calibrations(settings)
        if self._calibrations:
            StereoRig.from_cameras(self._calibrations[0].rectified, self._calibrations[1].rectified, settings.baseline)
        self._check_products()
        self._check_folder()
        self._calibrator, self._judge = Calibrator(), SpotChecks()
        self._pipeline = StereoPipeline(StereoMatcher.from_settings(settings), settings)

    def run(self, advance: Callable[[], object]) -> Summary:
        summary, matcher = Summary(), self._pipeline.matcher
        self._folder.mkdir(parents=True, exist_ok=True)
        with (
            closing(ahead(self._source.read())) as source,
            closing(ahead(map(self._match, source), matcher.backend.interrupt)) as results,
        ):
            for name, findings, stage, errors, warnings in results:
                ready = [product for product in self._products.values() if product.stage <= stage]
                for product in ready:
                    assert findings is not None
                    product.write(self._folder / (name + product.ending), findings)
                summary.add(name, len(ready), len(self._products), errors, warnings)
                advance()
        return summary

    def _match(self, pair: NamedPair) -> Result:
        try:
            views = self._pipeline.arrange(self._views(pair))
            frame = self._pipeline.match(views)
        except InputError as error:
            return Result(pair.name, None, Stage.DECODED, [str(error)], [])
        alignment = self._judge(views) or Alignment()
        errors = [alignment.error, FAILED_PIXELS if frame.match.failed_pixels else ""]
        warnings = [alignment.warning, *(views.rig.warnings if views.rig else ())]
        if frame.valid_share < 0.2 and not alignment.error:
            warnings.append(MOSTLY_INVALID)
        findings = Findings(frame, self._settings.min_disparity, self._settings.dense)
        stage = Stage.MATCHED if alignment.error else Stage.METRIC
        return Result(pair.name, findings, stage, list(filter(None, errors)), list(filter(None, warnings)))

    def _views(self, pair: NamedPair) -> Views:
        if isinstance(pair.views, InputError):
            raise pair.views
        (left, right), settings = checked_pair(*pair.views), self._settings
        if self._calibrations:
            return self._calibrator(left, right, self._calibrations, settings.baseline, settings.rectify)
        if not settings.focal_length:
            return Views(left, right, None)
        (height, width), focal = left.shape[:2], settings.focal_length
        camera = Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        return Views(left, right, StereoRig.from_cameras(camera, camera, settings.baseline))

    def _check_products(self) -> None:
        settings = self._settings
        metric = [kind for kind, product in self._products.items() if product.needs_rig]
        if metric and not (self._calibrations or settings.focal_length):
            raise SettingError(
                f"`{metric[0]}` needs --left-calibration and --right-calibration, or --focal-length and --baseline."
            )
        if "kitti" in self._products and not 0 <= settings.min_disparity <= KITTI_LIMIT - settings.disparity_range:
            raise SettingError(f"A KITTI PNG holds disparities from 0 to {KITTI_LIMIT} only; write `pfm` or `npy`.")

    def _check_folder(self) -> None:
        def writers(name: str) -> list[FileKind]:
            products = (product for product in self._products.values() if name.endswith(product.ending))
            return [product for product in products if self._source.has_name(name.removesuffix(product.ending))]

        if self._folder.is_file():
            raise SettingError(f"{self._folder} is a file; give a folder as --out.")
        for name in (path.stem + product.ending for path in self._source.files for product in self._products.values()):
            if len(writers(name)) > 1:
                raise InputError(f"Two pairs would both write {name}; rename one of them.")
        in_the_way = sorted(path for path in self._folder.glob("*") if writers(path.name))
        if inputs := {path.resolve() for path in in_the_way} & {path.resolve() for path in self._source.files}:
            raise SettingError(f"A result would replace the input {min(inputs)}; choose another --out.")
        if in_the_way and not self._settings.overwrite:
            more = f", as do {len(in_the_way) - 1} more results" if len(in_the_way) > 1 else ""
            raise SettingError(f"{in_the_way[0]} exists{more}. Choose another --out, or pass --overwrite.")
