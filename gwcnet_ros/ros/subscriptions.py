"""The node's subscriptions, and the reason when they yield too few pairs."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from gwcnet_ros.ros.qos import MatchedSubscription
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.streams.inputs import CameraInputs, ImagePair
from gwcnet_ros.streams.synchroniser import SIDES, Side

SILENCE_SECONDS = 2.0
LOSS_WINDOW_FRAMES, TOLERATED_LOSS = 30, 0.2
LARGE_MESSAGES = (
    "DDS may be dropping large images: make the camera's topics reliable, or give its driver the profile "
    "config/large_messages.xml and launch with `large_messages:=true`."
)


class Subscriptions:
    def __init__(
        self, node: Node, settings: NodeSettings, inputs: CameraInputs, on_pair: Callable[[ImagePair], None]
    ) -> None:
        self._node, self._settings, self._inputs, self._on_pair = node, settings, inputs, on_pair
        self._window: Counter[str] = Counter()
        self._losing = False
        self._last_pair = time.monotonic()
        sides = SIDES[:1] if settings.side_by_side else SIDES
        self._last_image = dict.fromkeys(sides, self._last_pair)
        self._images = {
            side: self._subscribe_image(settings.image_topic(side), partial(self._on_image, side)) for side in sides
        }
        self._infos = [
            MatchedSubscription(
                node,
                CameraInfo,
                getattr(settings, f"{side}_camera_info"),
                partial(self._on_info, side),
                5,
                latched=True,
            )
            for side in SIDES
            if not settings.calibration_files
        ]
        inputs.calibrations.topics.update(zip(SIDES, (info.resolved_topic for info in self._infos), strict=False))
        self._colour: MatchedSubscription | None = None

    def rematch(self, want_colour: bool) -> None:
        """Follows the publishers. Colour images cost the driver work, so they are read only when needed."""
        if want_colour and not self._colour:
            self._colour = self._subscribe_image(self._settings.left_color_image, self._inputs.add_colour)
        elif self._colour and not want_colour:
            self._colour.destroy()
            self._colour = None
        for subscription in self._subscriptions():
            subscription.rematch()

    def destroy(self) -> None:
        for subscription in self._subscriptions():
            subscription.destroy()

    def silence(self) -> list[str]:
        """Why no pair has come lately; empty if one has."""
        since = time.monotonic() - SILENCE_SECONDS
        if self._last_pair > since:
            return []
        silent = [self._why_silent(side) for side, last in self._last_image.items() if last <= since]
        return silent or [self._inputs.synchroniser.why_unpaired()]

    def losses(self) -> list[str]:
        """A warning if many of the camera's frames never become a pair."""
        frames = max(self._window.values(), default=0)
        if frames >= LOSS_WINDOW_FRAMES:
            pairs = self._window["pairs"]
            self._losing = 0 < pairs < (1 - TOLERATED_LOSS) * frames
            self._window.clear()
        if not self._losing:
            return []
        return [f"Over {TOLERATED_LOSS:.0%} of the frames are dropped before pairing. {LARGE_MESSAGES}"]

    def _subscribe_image(self, topic: str, callback: Callable[[Any], None]) -> MatchedSubscription:
        if self._settings.image_transport == "raw":
            return MatchedSubscription(self._node, Image, topic, callback, self._settings.queue_size)
        # As in image_transport, a remapping applies to the name before the suffix.
        compressed = self._node.resolve_topic_name(topic).removesuffix("/compressed") + "/compressed"
        return MatchedSubscription(self._node, CompressedImage, compressed, callback, self._settings.queue_size)

    def _subscriptions(self) -> list[MatchedSubscription]:
        return [*self._images.values(), *self._infos, *filter(None, [self._colour])]

    def _on_info(self, side: Side, info: Any) -> None:
        # Small messages get through where images do not, so they show how many frames there were.
        self._window[f"{side} info"] += not self._images["left"].reliable
        self._inputs.calibrations.add(side, info)

    def _on_image(self, side: Side, image: Any) -> None:
        self._last_image[side] = time.monotonic()
        self._window[side] += 1
        if pair := self._inputs.add_image(side, image):
            self._window["pairs"] += 1
            self._last_pair = self._last_image[side]
            self._on_pair(pair)

    def _why_silent(self, side: Side) -> str:
        subscription = self._images[side]
        topic, setting = subscription.resolved_topic, "side_by_side" if self._settings.side_by_side else side
        if subscription.publisher_count:
            return f"{topic} has a publisher, but no images arrive. Check the camera driver. {LARGE_MESSAGES}"
        raw = topic.replace("_rect", "_raw")
        to_set = [f"`{setting}_image`"] if getattr(self._settings, f"{setting}_image") else []
        to_set += [] if self._settings.rectify else ["`rectify`"]
        for relative, option in (
            (f"{topic}/compressed", "`image_transport` to compressed"),
            (raw, " and ".join(to_set)),
        ):
            if option and self._node.count_publishers(relative):
                return f"Nothing publishes {topic}, but {relative} exists. Set {option}."
        return f"Nothing publishes {topic}. Start the camera, or set `{setting}_image` to its topic."
