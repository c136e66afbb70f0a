"""Runs a node as a process that exits cleanly on SIGINT and SIGTERM."""

import logging
import os
import signal
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from gwcnet_ros.errors import SettingError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class RosLogHandler(logging.Handler):
    """Sends the ROS-free layers' log to ROS's."""

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each line that logs.
        if record.levelno >= logging.WARNING:
            get_logger("gwcnet_ros").warning(record.getMessage())
        else:
            get_logger("gwcnet_ros").info(record.getMessage())


def spin_until_signalled(make_node: Callable[[], Node], ros_arguments: list[str]) -> None:
    # rclpy's own handlers shut the context down under the executor's feet.
    received: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, _: received.append(number))
    try:
        rclpy.init(args=["gwcnet", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SettingError(f"ROS cannot start with these arguments: {error}") from error
    logging.getLogger("gwcnet_ros").handlers = [RosLogHandler()]
    executor, node = SingleThreadedExecutor(), None
    try:
        node = make_node()
        executor.add_node(node)
        while not received:
            executor.spin_once(timeout_sec=0.2)
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        executor.shutdown()
        if node:
            node.destroy_node()
        rclpy.try_shutdown()
    if getattr(node, "worker_stuck", False):
        os._exit(0)  # tearing Python down under a running inference aborts the process
