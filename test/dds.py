"""A camera and a consumer on real DDS, in a namespace of their own."""

import time
import uuid

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from gwcnet_ros.ros.harness.listener import Listener
from gwcnet_ros.ros.harness.player import Player
from gwcnet_ros.ros.node import StereoNode


class Robot:
    def __init__(self):
        self.namespace, self.statuses = f"/robot_{uuid.uuid4().hex[:8]}", []
        self.executor = SingleThreadedExecutor()
        self.node = rclpy.create_node("robot", namespace=self.namespace)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self.executor.add_node(self.node)

    def start_stereo(self, matcher, **parameters):
        parameters = {"image_checks": matcher.settings.image_checks} | parameters
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        with_matcher = type("Node", (StereoNode,), {"_open_matcher": lambda node: matcher})
        node = with_matcher(namespace=self.namespace, parameter_overrides=overrides)
        self.executor.add_node(node)
        return node

    def play(self, pair, rate=10):
        player = Player(self.node, pair)
        self.camera_timer = self.node.create_timer(1 / rate, player.publish)
        return player

    def listen(self, topics):
        return Listener(self.node, topics)

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"timed out; diagnostics said {[s.message for s in self.statuses[-1:]]}"
            self.executor.spin_once(timeout_sec=0.02)
        return result

    def wait(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def until_status(self, text):
        self.statuses.clear()
        return self.until(lambda: next((status for status in self.statuses if text in status.message), None))

    def close(self):
        nodes = self.executor.get_nodes()
        self.executor.shutdown()
        for node in nodes:
            node.destroy_node()

    def _on_diagnostics(self, report):
        self.statuses += [status for status in report.status if status.hardware_id == self.namespace]
