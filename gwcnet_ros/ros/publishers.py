"""The node's publishers, and which of them are due."""

import time

from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions

from gwcnet_ros.ros.conversion import message_class, to_ros
from gwcnet_ros.ros.qos import output_qos
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.streams.messages import Message
from gwcnet_ros.streams.outputs import outputs_for

# A publish that waits this long, rather than working, is held up by a subscriber. The topic then rests for so many
# times as long, which bounds what the other topics lose.
BLOCKED_SECONDS, REST_FACTOR = 0.08, 30
NEVER_RESTED = "nav/"  # a robot would read the gap as a dead camera


class Publishers:
    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._node, overrides = node, QoSOverridingOptions.with_default_policies()
        self._publishers = {
            topic: node.create_publisher(
                message_class(output.type), topic, output_qos(topic), qos_overriding_options=overrides
            )
            for topic, output in outputs_for(settings).items()
        }
        self._sent_at = dict.fromkeys(self._publishers, float("-inf"))
        self._resting_until = dict.fromkeys(self._publishers, 0.0)
        self._strikes = dict.fromkeys(self._publishers, 0)

    def subscribed(self) -> list[str]:
        return [topic for topic, publisher in self._publishers.items() if publisher.get_subscription_count()]

    def due(self, preview_rate: float) -> list[str]:
        now = time.monotonic()
        awake = (topic for topic in self.subscribed() if now >= self._resting_until[topic])
        return [
            topic
            for topic in awake
            if not topic.startswith("preview/") or now - self._sent_at[topic] >= 1 / preview_rate
        ]

    def publish(self, topic: str, message: Message) -> None:
        converted = to_ros(message)
        started, worked = time.monotonic(), time.thread_time()
        self._publishers[topic].publish(converted)
        self._sent_at[topic] = time.monotonic()
        waited = self._sent_at[topic] - started - (time.thread_time() - worked)
        # Once may be a busy machine; twice running is a subscriber.
        self._strikes[topic] = self._strikes[topic] + 1 if waited > BLOCKED_SECONDS else 0
        if self._strikes[topic] > 1 and not topic.startswith(NEVER_RESTED):
            self._resting_until[topic] = self._sent_at[topic] + REST_FACTOR * waited

    def warnings(self) -> list[str]:
        return [
            f"A slow subscriber blocks {topic}, so it is published less often. Over wifi, use preview/* instead."
            for topic, until in self._resting_until.items()
            if until + 1 > time.monotonic()
        ]

    def destroy(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
