"""Feeds a bag's camera messages to the inputs, as the node's subscriptions would."""

from array import array
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.faults import Fault, FaultKind
from gwcnet_ros.offline.bags.storage import Bag, Record
from gwcnet_ros.offline.image_pairs import NamedPair, PairSource, named_pair
from gwcnet_ros.rig.stereo_rig import StereoRig
from gwcnet_ros.settings import TopicSettings
from gwcnet_ros.streams.inputs import CameraInputs, ImagePair
from gwcnet_ros.streams.synchroniser import NANOSECONDS, SIDES, Side, stamp_of

OPENING_IMAGES = 10


class Recorded(NamedTuple):
    pair: ImagePair
    time: int  # when its second image was recorded

    @property
    def name(self) -> str:
        return f"stamp {stamp_of(self.pair.left) / NANOSECONDS:.3f}"

    @property
    def stamps(self) -> list[int]:
        return [stamp_of(image) for image in (self.pair.left, self.pair.right) if image]


def image_topics(settings: TopicSettings) -> dict[str, Side]:
    return {settings.image_topic(side): side for side in SIDES[: 1 if settings.side_by_side else 2]}


def with_known_period(bag: Bag, settings: TopicSettings) -> TopicSettings:
    """Live, approximate pairing loses frames while it learns their period. Here it can be looked up."""
    if not settings.approximate_sync or settings.approximate_sync_tolerance_seconds:
        return settings
    periods = np.diff([stamp_of(image) for image in _opening(bag, settings.image_topic("left"), OPENING_IMAGES)])
    if not (periods > 0).any():
        return settings
    return replace(settings, approximate_sync_tolerance_seconds=0.45 * periods[periods > 0].min() / NANOSECONDS)


class Feed:
    def __init__(
        self, bag: Bag, inputs: CameraInputs, settings: TopicSettings, on_damage: Callable[[Fault], None]
    ) -> None:
        self._bag, self._inputs, self._on_damage = bag, inputs, on_damage
        self._images, self._colour = image_topics(settings), settings.left_color_image
        self._infos = {topic: side for side in SIDES if (topic := getattr(settings, f"{side}_camera_info"))}
        self.topics = {*self._images, *self._infos, *filter(None, [self._colour])}
        self.stamps = {side: array("q") for side in self._images.values()}  # of every image so far
        self._held: Recorded | None = None
        opening = [stamp_of(image) for image in _opening(bag, settings.image_topic("left"), 2)]
        inputs.synchroniser.starts_at_zero = opening != [0, 0]
        # A recording often starts with images, and the first pair should not be lost to that.
        for topic, side in self._infos.items():
            for info in _opening(bag, topic, 1):
                inputs.calibrations.add(side, info)

    def events(self, topics: Collection[str]) -> Iterator[Record | Recorded]:
        """Every record of the topics; and each pair, once its own colour image and CameraInfo have had their turn."""
        for record in self._bag.records(topics):
            yield record
            if record.connection.topic in self.topics:
                try:
                    message = record.message()
                except InputError as error:
                    self._on_damage(Fault(FaultKind.UNREADABLE, str(error)))
                else:
                    yield from self._take(record.connection.topic, message, record.time)
        yield from self._release()

    def _take(self, topic: str, message: Any, time: int) -> Iterator[Recorded]:
        if topic == self._colour:
            self._inputs.add_colour(message)
        if topic in self._infos:
            if self._held and stamp_of(message) > max(self._held.stamps):
                yield from self._release()
            self._inputs.calibrations.add(self._infos[topic], message)
        if topic in self._images:
            self.stamps[self._images[topic]].append(stamp_of(message))
            if pair := self._inputs.add_image(self._images[topic], message):
                yield from self._release()
                self._held = Recorded(pair, time)

    def _release(self) -> Iterator[Recorded]:
        held, self._held = self._held, None
        if held:
            yield held


def pairs_in(bag: Bag, settings: TopicSettings, calibrated: bool = False) -> PairSource:
    """The bag's images; if `calibrated`, with their rig where the bag or the settings give one."""

    def named(event: Recorded) -> NamedPair:
        pair, calibrations = named_pair(event.name, event.pair.decode), event.pair.calibrations
        if not calibrated or isinstance(calibrations, Fault):
            return pair
        try:
            return pair._replace(rig=StereoRig(calibrations, settings.rectify, settings.baseline))
        except InputError as error:
            return pair._replace(views=error)

    def read() -> Iterator[NamedPair]:
        inputs = CameraInputs(with_known_period(bag, settings))
        feed, found = Feed(bag, inputs, settings, lambda fault: None), False
        for event in feed.events(feed.topics if calibrated else image_topics(settings)):
            if isinstance(event, Recorded):
                found = True
                yield named(event)
        if not found:
            raise InputError(f"No images were paired. {inputs.synchroniser.why_unpaired()}")

    return PairSource(read, bag.count(settings.image_topic("left")))


def _opening(bag: Bag, topic: str, count: int) -> list[Any]:
    messages = []
    for record in islice(bag.records([topic]), count):
        with suppress(InputError):  # it is reported when its turn comes
            messages.append(record.message())
    return messages
