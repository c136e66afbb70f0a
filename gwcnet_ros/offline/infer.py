"""Matches every pair, and writes the files that were asked for. Reading, matching and writing overlap."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from gwcnet_ros.errors import InputError, SettingError
from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.offline.image_pairs import NamedPair, PairSource
from gwcnet_ros.offline.prefetch import ahead
from gwcnet_ros.offline.summary import Summary
from gwcnet_ros.offline.writers import FileKind, file_kinds
from gwcnet_ros.rig.lens import Camera
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.settings import InferSettings
from gwcnet_ros.stereo.files import KITTI_LIMIT
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline


def with_rigs(source: PairSource, settings: InferSettings) -> PairSource:
    """Gives each pair its rig: from the calibration, or from the focal length and its size."""
    calibrated, focal = StereoRig.from_settings(settings), settings.focal_length

    def with_rig(pair: NamedPair) -> NamedPair:
        if not focal or isinstance(pair.views, InputError):
            return pair._replace(rig=calibrated)
        height, width = pair.views[0].shape[:2]
        camera = Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
        try:
            return pair._replace(rig=StereoRig.from_cameras(camera, camera, settings.baseline))
        except InputError as error:
            return pair._replace(views=error)

    return source._replace(read=lambda: map(with_rig, source.read()))


class Inference:
    """Refuses all that can be known to be wrong before it loads the model."""

    def __init__(self, source: PairSource, folder: Path, kinds: Iterable[str], settings: InferSettings) -> None:
        self._source, self._folder, self._settings = with_rigs(source, settings), folder, settings
        self._kinds = {name: file_kinds(settings.dense)[name] for name in kinds}
        self._check_kinds()
        self._check_folder()
        self._pipeline = StereoPipeline(StereoMatcher.from_settings(settings), settings)

    def run(self, advance: Callable[[], object]) -> Summary:
        summary = Summary()
        self._folder.mkdir(parents=True, exist_ok=True)
        with (
            closing(ahead(self._source.read())) as pairs,
            closing(ahead(map(self._process, pairs), self._pipeline.matcher.backend.interrupt)) as results,
        ):
            for name, frame, faults in results:
                summary.add(name, self._write(name, frame), len(self._kinds), faults)
                advance()
        return summary

    def _process(self, pair: NamedPair) -> tuple[str, StereoFrame | None, tuple[Fault, ...]]:
        try:
            frame = self._pipeline(*pair.images(), pair.rig)
        except InputError as error:
            return pair.name, None, (Fault(FaultKind.UNREADABLE, str(error)),)
        return pair.name, frame, frame.faults

    def _write(self, name: str, frame: StereoFrame | None) -> int:
        if frame is None:
            return 0
        ready = [kind for kind in self._kinds.values() if not frame.withholds(kind.reads)]
        for kind in self._kinds.values():  # or an earlier result would pass for this pair's
            if kind not in ready:
                (self._folder / (name + kind.ending)).unlink(missing_ok=True)
        for kind in ready:
            kind.write(self._folder / (name + kind.ending), frame)
        return len(ready)

    def _check_kinds(self) -> None:
        settings = self._settings
        metric = [name for name, kind in self._kinds.items() if kind.needs_rig]
        if metric and not (settings.calibration_files or settings.focal_length):
            raise SettingError(
                f"`{metric[0]}` needs --left-calibration and --right-calibration, --calibration, or --focal-length "
                "and --baseline."
            )
        if "kitti" in self._kinds and not 0 <= settings.min_disparity <= KITTI_LIMIT - settings.disparity_range:
            raise SettingError(f"A KITTI PNG holds disparities from 0 to {KITTI_LIMIT} only; write `pfm` or `npy`.")

    def _check_folder(self) -> None:
        def writers(name: str) -> list[FileKind]:
            kinds = (kind for kind in self._kinds.values() if name.endswith(kind.ending))
            return [kind for kind in kinds if self._source.has_name(name.removesuffix(kind.ending))]

        if self._folder.is_file():
            raise SettingError(f"{self._folder} is a file; give a folder as --out.")
        for name in (path.stem + kind.ending for path in self._source.files for kind in self._kinds.values()):
            if len(writers(name)) > 1:
                raise InputError(f"Two pairs would both write {name}; rename one of them.")
        in_the_way = sorted(path for path in self._folder.glob("*") if writers(path.name))
        if inputs := {path.resolve() for path in in_the_way} & {path.resolve() for path in self._source.files}:
            raise SettingError(f"A result would replace the input {min(inputs)}; choose another --out.")
        if in_the_way and not self._settings.overwrite:
            more = f", as do {len(in_the_way) - 1} more results" if len(in_the_way) > 1 else ""
            raise SettingError(f"{in_the_way[0]} exists{more}. Choose another --out, or pass --overwrite.")
