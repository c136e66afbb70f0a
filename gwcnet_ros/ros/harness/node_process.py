"""A real node in a process of its own, cut off from the network, for the demo and the benchmark."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from gwcnet_ros.errors import GwcNetError
from gwcnet_ros.ros.harness.isolation import isolate_dds
from gwcnet_ros.ros.launch.plan import NAMESPACE
from gwcnet_ros.settings import MatcherSettings

FIRST_OUTPUT_PATIENCE_SECONDS = 1800  # an engine may have to be built


class NodeProcess:
    """`node` is ours, in the stereo node's namespace."""

    def __init__(self, process: subprocess.Popen) -> None:
        self.process, self.node = process, rclpy.create_node("trial", namespace=NAMESPACE)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def spin(self, seconds: float, done: Callable[[], object] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while not done() and (left := deadline - time.monotonic()) > 0:
            if self.process.poll() is not None:
                raise GwcNetError("The node stopped; its error is above.")
            self._executor.spin_once(timeout_sec=min(left, 0.1))


@contextmanager
def running_node(settings: MatcherSettings) -> Iterator[NodeProcess]:
    isolate_dds()
    # Quoted, or ROS would read each value as YAML.
    quoted = {name: str(value).replace("'", "''") for name, value in vars(settings).items()}
    arguments = [word for name, value in quoted.items() for word in ("-p", f"{name}:='{value}'")]
    with subprocess.Popen([sys.executable, "-m", "gwcnet_ros", "node", "--ros-args", *arguments]) as process:
        try:
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
            yield NodeProcess(process)
        finally:
            process.terminate()
            rclpy.try_shutdown()
