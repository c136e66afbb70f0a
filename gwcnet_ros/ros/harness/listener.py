"""Receives the node's outputs as any consumer would, and times them."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node

from gwcnet_ros.ros.conversion import message_class
from gwcnet_ros.ros.qos import output_qos
from gwcnet_ros.streams.outputs import OUTPUTS
from gwcnet_ros.streams.synchroniser import NANOSECONDS, stamp_of


class Arrival(NamedTuple):
    seconds: float
    latency: float  # from the image's stamp


class Listener:
    def __init__(self, node: Node, topics: Iterable[str]) -> None:
        self._clock = node.get_clock()
        self.latest: dict[str, Any] = {}
        self.arrivals: dict[str, list[Arrival]] = {topic: [] for topic in topics}
        for topic in self.arrivals:
            node.create_subscription(
                message_class(OUTPUTS[topic].type), topic, partial(self._receive, topic), output_qos(topic)
            )

    @property
    def has_everything(self) -> bool:
        return self.latest.keys() == self.arrivals.keys()

    def forget(self) -> None:
        self.latest, self.arrivals = {}, {topic: [] for topic in self.arrivals}

    def _receive(self, topic: str, message: Any) -> None:
        now = self._clock.now().nanoseconds
        self.latest[topic] = message
        self.arrivals[topic].append(Arrival(now / NANOSECONDS, (now - stamp_of(message)) / NANOSECONDS))


def float_pixels(message: Any) -> np.ndarray:
    """A 32FC1 Image as HxW, or a cloud of float32 fields as HxWxN."""
    values = np.frombuffer(message.data, np.float32).reshape(message.height, message.width, -1)
    return values[..., 0] if values.shape[2] == 1 else values
