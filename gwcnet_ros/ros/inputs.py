"""The node's subscriptions, and the reason when they yield no pair."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from gwcnet_ros.ros.qos import MatchedSubscription
from gwcnet_ros.streams.pairing import SIDES, Side
from gwcnet_ros.streams.stream import ImagePair, StereoStream

SILENCE_SECONDS = 2.0


class Inputs:
    def __init__(self, node: Node, stream: StereoStream, on_pair: Callable[[ImagePair], None]) -> None:
        self._node, self._stream, self._on_pair = node, stream, on_pair
        self.pair_count = 0
        self._last_pair = time.monotonic()
        self._last_image = dict.fromkeys(SIDES, self._last_pair)
        depth = stream.settings.queue_size
        self._images = {
            side: MatchedSubscription(node, Image, f"{side}/image_rect", partial(self._on_image, side), depth)
            for side in SIDES
        }
        self._infos = [
            MatchedSubscription(
                node, CameraInfo, f"{side}/camera_info", partial(stream.add_info, side), 1, latched=True
            )
            for side in SIDES
        ]
        self._colour: MatchedSubscription | None = None

    def rematch(self, want_colour: bool) -> None:
        """Follows the publishers. Colour images cost the driver work, so they are read only when needed."""
        if want_colour and not self._colour:
            self._colour = MatchedSubscription(self._node, Image, "left/image_rect_color", self._stream.add_colour, 2)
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
        return [self._why_silent(side) for side in SIDES if self._last_image[side] <= since] or [self._why_unpaired()]

    def _subscriptions(self) -> list[MatchedSubscription]:
        return [*self._images.values(), *self._infos, *filter(None, [self._colour])]

    def _on_image(self, side: Side, image: Any) -> None:
        self._last_image[side] = time.monotonic()
        if pair := self._stream.add_image(side, image):
            self.pair_count += 1
            self._last_pair = self._last_image[side]
            self._on_pair(pair)

    def _why_silent(self, side: Side) -> str:
        subscription = self._images[side]
        if subscription.publisher_count:
            return f"{subscription.resolved_topic} has a publisher, but no images arrive. Check the camera driver."
        return f"Nothing publishes {subscription.resolved_topic}. Start the camera, or set `{side}_image` to its topic."

    def _why_unpaired(self) -> str:
        gap = self._stream.pairer.closest_miss_seconds or 0.0
        remedy = "Set `approximate_sync` to true"
        if self._stream.settings.approximate_sync:
            remedy = "Check `approximate_sync_tolerance_seconds` and `queue_size`"
        return f"The left and right stamps are {1e3 * gap:.3g} ms apart. {remedy}, or synchronise the cameras."
