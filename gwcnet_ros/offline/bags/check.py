"""Says what is wrong with a recording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.offline.bags.feed import Feed, Recorded, image_topics, with_known_period
from gwcnet_ros.offline.bags.storage import Bag
from gwcnet_ros.offline.survey import Finding, Survey
from gwcnet_ros.settings import TopicSettings
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.inputs import ImagePair
from gwcnet_ros.streams.stream import StereoStream
from gwcnet_ros.streams.synchroniser import NANOSECONDS, Synchroniser, stamp_of

# Beyond this, a moving robot's views no longer line up.
HARMFUL_SKEW_SECONDS = 0.005


def survey_bag(bag: Bag, settings: TopicSettings, matcher: StereoMatcher, advance: Callable[[], object]) -> Survey:
    # Paired leniently, so that bad stamps do not hide the other faults.
    lenient = replace(settings, approximate_sync=True, approximate_sync_tolerance_seconds=0.0, left_color_image="")
    stream = StereoStream(StereoPipeline(matcher, lenient), with_known_period(bag, lenient))
    survey = Survey(stream.pipeline, bag.count(settings.image_topic("left")))
    feed = Feed(bag, stream.inputs, lenient, lambda fault: survey.note_faults([fault]))
    skews: list[int] = []
    for recorded in (event for event in feed.events(feed.topics) if isinstance(event, Recorded)):
        _watch(recorded.pair, survey)
        if len(skews) % survey.stride == 0:
            _look_at(recorded.pair, stream, survey)
        skews.append(max(recorded.stamps) - min(recorded.stamps))
        advance()
    if stream.inputs.calibrations.revision:
        survey.note("calibration", "warning", "It changes during the recording; pairs at a change get no depth.")
    for topic, side in image_topics(settings).items():
        for finding in _stamps(topic, feed.stamps[side]):
            survey.note(*finding)
    frames = max(map(len, feed.stamps.values()))
    for finding in _pairing(np.array(skews) / NANOSECONDS, frames, settings, stream.inputs.synchroniser):
        survey.note(*finding)
    return survey


def _watch(pair: ImagePair, survey: Survey) -> None:
    try:
        survey.note_faults([survey.watcher.check_repeats(*pair.decode(), stamp_of(pair.left) / NANOSECONDS)])
    except InputError as error:
        survey.note("images", "ERROR", str(error))


def _look_at(pair: ImagePair, stream: StereoStream, survey: Survey) -> None:
    outcome = stream.process(pair, ["disparity"])
    frame = outcome.frame
    if not (pair.awaits_calibration and pair.revision):
        survey.note_faults(fault for fault in outcome.faults if not (frame and fault in frame.faults))
    if frame:
        encoding = getattr(pair.left, "encoding", None) or pair.left.format
        survey.note("images", "ok", f"{frame.image.shape[1]}x{frame.image.shape[0]}, {encoding!r}.")
        if not (stream.settings.frame_id or pair.left.header.frame_id):
            survey.note("images", "warning", "They have no frame, so TF cannot place the cloud. Set `frame_id`.")
        survey.add(frame)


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


def _pairing(skews: np.ndarray, frames: int, settings: TopicSettings, synchroniser: Synchroniser) -> Iterator[Finding]:
    if not len(skews):
        gap = synchroniser.closest_miss_seconds
        if gap is None or synchroniser.stuck:
            yield Finding("pairs", "ERROR", f"None. {synchroniser.why_unpaired()}")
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
