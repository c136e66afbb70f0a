"""Quality of service that works with any camera driver and any consumer."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

OUTPUT_HISTORY = 5
NEWEST_ONLY = ("nav/", "preview/")  # these are small, and a late one is worth nothing


def output_qos(topic: str) -> QoSProfile:
    """A new one each time, since rclpy writes overrides into it.

    Reliable serves both kinds of subscriber: rviz asks for reliable, Nav2 for best effort. Fast DDS loses parts of
    large messages that follow each other, and sends them again only while they are in the history.
    """
    depth = 1 if topic.startswith(NEWEST_ONLY) else OUTPUT_HISTORY
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.RELIABLE)


class MatchedSubscription:
    """Asks for what its publishers offer: best effort loses large images, and reliable cannot hear best effort."""

    def __init__(
        self, node: Node, kind: Any, topic: str, callback: Callable[[Any], None], depth: int, latched: bool = False
    ) -> None:
        self._node, self._kind, self._topic, self._callback = node, kind, topic, callback
        self._latched = latched
        self.resolved_topic = node.resolve_topic_name(topic)
        self.publisher_count = 0
        self._forced_reliability = self._override("reliability")
        self._depth = self._override("depth") or depth
        self._subscribe(self._best_qos())

    @property
    def reliable(self) -> bool:
        return bool(self._qos.reliability == ReliabilityPolicy.RELIABLE)

    def rematch(self) -> None:
        """Subscribes again if the publishers have changed."""
        qos = self._best_qos()
        if self.publisher_count and (qos.reliability, qos.durability) != (self._qos.reliability, self._qos.durability):
            self.destroy()
            self._subscribe(qos)

    def destroy(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _override(self, policy: str) -> Any:
        """rclpy's own overrides would freeze the first match, so the same parameters are read here."""
        name = f"qos_overrides.{self.resolved_topic}.subscription.{policy}"
        if not self._node.has_parameter(name):
            self._node.declare_parameter(name, None, ParameterDescriptor(dynamic_typing=True, read_only=True))
        value = self._node.get_parameter(name).value
        return None if value == "null" else value  # which is how `ros2 param dump` writes one that is unset

    def _subscribe(self, qos: QoSProfile) -> None:
        self._qos = qos
        self._subscription = self._node.create_subscription(self._kind, self._topic, self._callback, qos)

    def _best_qos(self) -> QoSProfile:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.resolved_topic)]
        self.publisher_count = len(offers)
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        if self._forced_reliability in ("reliable", "best_effort"):
            reliable = self._forced_reliability == "reliable"
        latched = self._latched and {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        return QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
