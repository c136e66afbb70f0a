"""Tells users how the node is doing: on /diagnostics, and in the log when something is wrong."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

REPEAT_LOG_SECONDS = 10.0


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged_at: dict[str, float] = {}

    def report(self, errors: list[str], warnings: list[str], figures: dict[str, str]) -> None:
        level = DiagnosticStatus.ERROR if errors else DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=level,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: stereo depth",
            hardware_id=self._node.get_namespace(),
            message=" ".join([*errors, *warnings]) or "OK",
            values=[KeyValue(key=key, value=value) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._log(errors, warnings)

    def _log(self, errors: list[str], warnings: list[str]) -> None:
        """Repeats each error now and then while it lasts, and gives each warning once."""
        now, logger = time.monotonic(), self._node.get_logger()
        self._logged_at = {
            text: when for text, when in self._logged_at.items() if text in warnings or now - when < REPEAT_LOG_SECONDS
        }
        for text in (text for text in errors if text not in self._logged_at):
            logger.error(text)
        for text in (text for text in warnings if text not in self._logged_at):
            logger.warning(text)
        self._logged_at = dict.fromkeys([*errors, *warnings], now) | self._logged_at
