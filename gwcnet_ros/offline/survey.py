"""What the frames of a recording show of its images, calibration and alignment."""

from collections.abc import Callable, Iterable, Iterator
from math import ceil
from pathlib import Path
from typing import Literal, NamedTuple

from gwcnet_ros.atomic import drafting_folder
from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.offline.image_pairs import PairSource
from gwcnet_ros.offline.infer import with_rigs
from gwcnet_ros.rig.formats.ros import camera_files
from gwcnet_ros.settings import InferSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline

SAMPLED_PAIRS = 30
SUBJECTS = ("images", "stamps", "pairs", "calibration", "alignment")
_SUBJECT_OF = {
    FaultKind.UNREADABLE: "images",
    FaultKind.SAME_IMAGE: "images",
    FaultKind.FROZEN: "images",
    FaultKind.NO_CALIBRATION: "calibration",
    FaultKind.DOUBTFUL_CALIBRATION: "calibration",
}
_MISALIGNMENTS = (FaultKind.SWAPPED, FaultKind.MISALIGNED, FaultKind.SLIGHTLY_MISALIGNED)

Level = Literal["ok", "warning", "ERROR"]


class Finding(NamedTuple):
    subject: str
    level: Level
    text: str


class Survey:
    """Every pair is watched for repeats, and some from all over the recording go through `pipeline`."""

    def __init__(self, pipeline: StereoPipeline, pairs: int) -> None:
        self.pipeline = pipeline
        self.watcher = StereoPipeline(pipeline.matcher, pipeline.settings)
        self.stride = max(ceil(pairs / SAMPLED_PAIRS), 1)
        self._findings: dict[Finding, None] = {}
        self._alignments: list[tuple[float, Fault | None]] = []
        self._correction: Fault | None = None
        self._has_frames = False

    def note(self, subject: str, level: Level, text: str) -> None:
        self._findings[Finding(subject, level, text)] = None

    def note_faults(self, faults: Iterable[Fault | None]) -> None:
        for fault in faults:
            if fault and fault.kind in _SUBJECT_OF:
                self.note(_SUBJECT_OF[fault.kind], "ERROR" if fault.is_error else "warning", fault.message)

    def add(self, frame: StereoFrame) -> None:
        self._has_frames = True
        self.note_faults(fault for fault in frame.faults if fault.kind is not FaultKind.FROZEN)  # it skips pairs
        self._correction = next((fault for fault in frame.faults if fault.kind is FaultKind.CORRECTED), None)
        if frame.alignment:
            misalignment = next((fault for fault in frame.faults if fault.kind in _MISALIGNMENTS), None)
            self._alignments.append((frame.alignment.misfit, misalignment))
        if self.pipeline.tracker and self.pipeline.tracker.rig:
            rig = frame.rig
            self.note("calibration", "ok", f"Baseline {rig.baseline:.4g} m, focal length {rig.left.fx:.1f} px.")

    def findings(self) -> list[Finding]:
        found = [*self._findings, *self._alignment()]
        return sorted(found, key=lambda finding: (SUBJECTS.index(finding.subject), finding.level != "ok"))

    def write_calibration(self, folder: Path) -> None:
        """ROS camera files, with the right camera's turn in its R."""
        tracker = self.pipeline.tracker
        if not (tracker and tracker.rig and self._alignments and self._alignments[-1][1] is None):
            raise InputError("No calibration is written: that needs one to start from, and rows that end up in line.")
        rig = tracker.as_raw()
        with drafting_folder(folder) as draft:
            draft.mkdir()
            for name, content in camera_files(rig).items():
                (draft / name).write_bytes(content)

    def _alignment(self) -> Iterator[Finding]:
        found = self._alignments
        if self._has_frames and not found:
            text = (
                "Unknown: the views have too little in common. Check for darkness, a covered lens or the wrong inputs."
            )
            yield Finding("alignment", "warning", text)
        for kind in dict.fromkeys(fault and fault.kind for _, fault in found):
            alike = sorted((each for each in found if (each[1] and each[1].kind) == kind), key=lambda each: each[0])
            misfit, fault = alike[len(alike) // 2]
            count = f"({len(alike)} of {len(found)} pairs looked at)"
            if fault is None:
                yield Finding("alignment", "ok", f"In order, and rows differ by {misfit:.2f} px. {count}")
            elif self._correction and kind is not FaultKind.SWAPPED and found[-1][1] is None:
                yield Finding(
                    "alignment", "warning", f"Until they were corrected, rows differed by {misfit:.1f} px. {count}"
                )
            else:
                yield Finding("alignment", "ERROR" if fault.is_error else "warning", f"{fault} {count}")
        if self._correction:
            yield Finding("alignment", "warning", f"{self._correction} --write-calibration saves the correction.")


def survey_pairs(source: PairSource, settings: InferSettings, advance: Callable[[], object]) -> Survey:
    source = with_rigs(source, settings)
    survey = Survey(StereoPipeline(StereoMatcher.from_settings(settings), settings), source.expected or 0)
    for number, pair in enumerate(source.read()):
        try:
            left, right = pair.images()
            survey.note_faults([survey.watcher.check_repeats(left, right, None)])
            if number % survey.stride == 0:
                survey.note("images", "ok", f"{left.shape[1]}x{left.shape[0]}.")
                survey.add(survey.pipeline(left, right, pair.rig))
        except InputError as error:
            survey.note("images", "ERROR", str(error))
        advance()
    return survey
