"""Says what is wrong with a recording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.offline.bags.feed import Feed, Recorded, image_topics, with_known_period
from gwcnet_ros.offline.bags.storage import Bag
from gwcnet_ros.rig.geometry import StereoRig
from gwcnet_ros.settings import TopicSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.stream import ImagePair, StereoStream
from gwcnet_ros.streams.synchroniser import NANOSECONDS, stamp_of

SAMPLED_PAIRS = 20
# Beyond this, a moving robot's views no longer line up.
HARMFUL_SKEW_SECONDS = 0.005

SUBJECTS = {
    FaultKind.UNREADABLE: "images",
    FaultKind.NO_CALIBRATION: "calibration",
    FaultKind.DOUBTFUL_CALIBRATION: "calibration",
}
MISALIGNMENTS = (FaultKind.SWAPPED, FaultKind.MISALIGNED, FaultKind.SLIGHTLY_MISALIGNED)

Level = Literal["ok", "warning", "ERROR"]


class Finding(NamedTuple):
    subject: str
    level: Level
    text: str


@dataclass
class _Survey:
    skews: list[int] = field(default_factory=list)  # one for each pair
    faults: dict[Finding, None] = field(default_factory=dict)
    sizes: dict[str, None] = field(default_factory=dict)
    rig: StereoRig | None = None
    alignments: list[tuple[float, Fault | None]] = field(default_factory=list)
    helped_by_other_rectify: int = 0

    def note(self, subject: str, level: Level, text: str) -> None:
        self.faults[Finding(subject, level, text)] = None


def check_bag(
    bag: Bag, settings: TopicSettings, matcher: StereoMatcher, advance: Callable[[], object]
) -> list[Finding]:
    """Every image is read, and pairs from all over the bag are matched."""
    # Paired leniently, so that bad stamps do not hide the other faults.
    lenient = replace(settings, approximate_sync=True, approximate_sync_tolerance_seconds=0.0, left_color_image="")
    stream = StereoStream(StereoPipeline(matcher, lenient), with_known_period(bag, lenient))
    other_way = StereoStream(StereoPipeline(matcher, lenient), replace(lenient, rectify=not lenient.rectify))
    other_way.calibrations = stream.calibrations
    watcher = StereoPipeline(matcher, lenient)  # sees every pair
    survey = _Survey()
    feed = Feed(bag, stream, lenient, lambda fault: survey.note("images", "ERROR", fault.message))
    stride = ceil(bag.count(settings.image_topic("left")) / SAMPLED_PAIRS)
    for recorded in (event for event in feed.events(feed.topics) if isinstance(event, Recorded)):
        if len(survey.skews) % stride == 0:
            _look_at(recorded.pair, stream, other_way, survey)
        _watch(recorded.pair, watcher, survey)
        survey.skews.append(max(recorded.stamps) - min(recorded.stamps))
        advance()
    if stream.calibrations.revision:
        survey.note("calibration", "warning", "It changes during the recording; pairs at a change get no depth.")
    findings = [
        *(Finding("images", "ok", size) for size in survey.sizes),
        *(item for topic, side in image_topics(settings).items() for item in _stamps(topic, feed.stamps[side])),
        *_pairing(survey, max(map(len, feed.stamps.values())), settings, stream),
        *_calibration(survey),
        *_alignment(survey, settings),
        *survey.faults,
    ]
    subjects = ["images", "stamps", "pairs", "calibration", "alignment"]
    return sorted(findings, key=lambda finding: subjects.index(finding.subject))


def _look_at(pair: ImagePair, stream: StereoStream, other_way: StereoStream, survey: _Survey) -> None:
    outcome = stream.process(pair, ["disparity"])
    for fault in outcome.faults:
        if fault.kind in SUBJECTS and not (pair.awaits_calibration and pair.revision):
            survey.note(SUBJECTS[fault.kind], "ERROR" if fault.is_error else "warning", fault.message)
    if not (frame := outcome.frame):
        return
    encoding = getattr(pair.left, "encoding", None) or pair.left.format
    survey.sizes[f"{frame.image.shape[1]}x{frame.image.shape[0]}, {encoding!r}."] = None
    if not (stream.settings.frame_id or pair.left.header.frame_id):
        survey.note("images", "warning", "They have no frame, so TF cannot place the cloud. Set `frame_id`.")
    misalignment = _misalignment(frame)
    if frame.alignment:
        survey.alignments.append((frame.alignment.misfit, misalignment))
    if all(fault.kind is not FaultKind.NO_CALIBRATION for fault in outcome.faults):
        survey.rig = survey.rig or frame.rig
        if misalignment or not frame.alignment:
            other = other_way.process(pair, ["disparity"]).frame
            survey.helped_by_other_rectify += bool(other and other.alignment and not _misalignment(other))


def _watch(pair: ImagePair, pipeline: StereoPipeline, survey: _Survey) -> None:
    try:
        if fault := pipeline.check_repeats(*pair.decode(), stamp_of(pair.left) / NANOSECONDS):
            survey.note("images", "ERROR", fault.message)
    except InputError as error:
        survey.note("images", "ERROR", str(error))


def _misalignment(frame: StereoFrame) -> Fault | None:
    return next((fault for fault in frame.faults if fault.kind in MISALIGNMENTS), None)


def _stamps(topic: str, stamps: Sequence[int]) -> Iterator[Finding]:
    steps = np.diff(stamps)
    if not (steps > 0).any():
        if len(steps):
            yield Finding("stamps", "ERROR", f"{topic} never advances its stamp. Make the driver stamp each image.")
        return
    period = float(np.median(steps[steps > 0]))
    yield Finding("stamps", "ok", f"{topic}: {len(stamps)} images at {NANOSECONDS / period:.1f} Hz.")
    if missing := int((np.round(steps[steps > 1.5 * period] / period) - 1).sum()):
        remedy = "Record with reliable QoS, to a faster disk, or at a lower resolution."
        yield Finding("stamps", "warning", f"{topic} lacks about {missing} frames. {remedy}")
    if back := np.count_nonzero(steps <= 0):
        remedy = "Check the clock, and for a second publisher."
        stands_still = np.count_nonzero(steps == 0) > 2
        yield Finding(
            "stamps",
            "ERROR" if stands_still else "warning",
            f"{topic} repeats a stamp or goes back {back} times. {remedy}",
        )


def _pairing(survey: _Survey, frames: int, settings: TopicSettings, stream: StereoStream) -> Iterator[Finding]:
    skews = np.array(survey.skews) / NANOSECONDS
    if not len(skews):
        gap = stream.synchroniser.closest_miss_seconds
        if gap is None or stream.synchroniser.stuck:
            yield Finding("pairs", "ERROR", f"None. {stream.synchroniser.why_unpaired()}")
            return
        text = f"None: the closest left and right stamps are {1e3 * gap:.3g} ms apart. Give both cameras one clock."
        yield Finding("pairs", "ERROR", text)
        return
    limit = (settings.approximate_sync_tolerance_seconds or np.inf) if settings.approximate_sync else 0
    paired, refused = int((skews <= limit).sum()), skews[skews > limit]
    yield Finding("pairs", "ok" if paired else "ERROR", f"{paired} of {frames} frames are paired.")
    if len(refused):
        text = f"In {len(refused)}, the left and right stamps are about {1e3 * np.median(refused):.3g} ms apart."
        remedy = "Raise `approximate_sync_tolerance_seconds`" if limit else "Set `approximate_sync` to true"
        yield Finding("pairs", "ERROR", f"{text} {remedy}, or synchronise the cameras.")
    if frames - len(skews) > 2:  # a recording starts and ends between two images
        yield Finding("pairs", "warning", f"In {frames - len(skews)}, one camera's image is missing.")
    if np.median(skews) > HARMFUL_SKEW_SECONDS:
        text = (
            f"If the exposures are really {1e3 * np.median(skews):.3g} ms apart, depth is wrong while anything moves."
        )
        yield Finding("pairs", "warning", text)


def _calibration(survey: _Survey) -> Iterator[Finding]:
    if rig := survey.rig:
        yield Finding("calibration", "ok", f"Baseline {rig.baseline:.4g} m, focal length {rig.left.fx:.1f} px.")


def _alignment(survey: _Survey, settings: TopicSettings) -> Iterator[Finding]:
    found = survey.alignments
    if survey.helped_by_other_rectify > len(found) / 2:
        state, value = ("rectified already", "false") if settings.rectify else ("not rectified", "true")
        yield Finding("alignment", "ERROR", f"The images are {state}: their rows line up with `rectify` {value}.")
    elif not found and survey.skews:
        text = "Unknown: the views have too little in common. Check for darkness, a covered lens or the wrong topics."
        yield Finding("alignment", "warning", text)
    else:
        for kind in dict.fromkeys(fault and fault.kind for _, fault in found):
            alike = sorted((each for each in found if (each[1] and each[1].kind) == kind), key=lambda each: each[0])
            misfit, fault = alike[len(alike) // 2]
            level: Level = "ok" if fault is None else "ERROR" if fault.is_error else "warning"
            text = str(fault) if fault else f"In order, and rows differ by {misfit:.2f} px."
            yield Finding("alignment", level, f"{text} ({len(alike)} of {len(found)} pairs looked at)")
