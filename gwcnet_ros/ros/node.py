"""The stereo node: a lifecycle, parameters and publishers around a StereoStream."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher

from gwcnet_ros.errors import GwcNetError, SettingError
from gwcnet_ros.ros.conversion import message_class
from gwcnet_ros.ros.health import Health
from gwcnet_ros.ros.parameters import changed_settings, declare_settings
from gwcnet_ros.ros.qos import OUTPUT_QOS
from gwcnet_ros.ros.session import Session
from gwcnet_ros.settings import MatcherSettings, NodeSettings
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline
from gwcnet_ros.streams.messages import OUTPUTS
from gwcnet_ros.streams.stream import StereoStream

NODE_NAME, NAMESPACE = "stereo_node", "stereo"
REMATCH_SECONDS, REPORT_SECONDS = 0.2, 1.0


class StereoNode(LifecycleNode):
    def __init__(
        self, open_matcher: Callable[[NodeSettings], StereoMatcher] = StereoMatcher.from_settings, **node_options: Any
    ) -> None:
        super().__init__(NODE_NAME, **{"namespace": NAMESPACE} | node_options)
        self.settings = declare_settings(self)
        self.worker_stuck = False  # a slow call outlived its session
        self._open_matcher = open_matcher
        self._stream: StereoStream | None = None
        self._session: Session | None = None
        self._outputs: dict[str, Publisher] = {}
        self._configure_error = ""
        self._health = Health(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Simulated time may stand still, and that is when users need to hear why nothing happens.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(REMATCH_SECONDS, self._rematch, clock=steady)
        self.create_timer(REPORT_SECONDS, self._report, clock=steady)
        if self.settings.autostart:
            if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                raise GwcNetError(self._configure_error)
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            matcher = self._open_matcher(replace(self.settings, threads=self.settings.threads or default_threads()))
        except Exception as error:  # rclpy would swallow it
            self._configure_error = str(error) if isinstance(error, GwcNetError) else repr(error)
            return TransitionCallbackReturn.FAILURE
        self._configure_error = ""
        self._stream = StereoStream(StereoPipeline(matcher, self.settings), self.settings)
        self._outputs = {
            topic: self.create_publisher(message_class(output.type), topic, OUTPUT_QOS)
            for topic, output in OUTPUTS.items()
        }
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._stream is not None
        self._session = Session(self, self._stream, self._outputs)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._end_session()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        self._release()
        super().destroy_node()

    def _end_session(self) -> None:
        if self._session:
            self.worker_stuck, self._session = not self._session.close(), None

    def _release(self) -> None:
        if self._stream:
            self._stream.pipeline.matcher.backend.interrupt()
        self._end_session()
        if self._stream:
            self._stream.pipeline.matcher.close()
        for publisher in self._outputs.values():
            self.destroy_publisher(publisher)
        self._stream, self._outputs = None, {}

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self.settings = changed_settings(self.settings, parameters, configured=self._stream is not None)
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._stream:
            self._stream.settings = self._stream.pipeline.settings = self.settings
            self._stream.pipeline.matcher.settings = MatcherSettings.pick(self.settings)
        return SetParametersResult(successful=True)

    def _rematch(self) -> None:
        if self._session:
            self._session.rematch()

    def _report(self) -> None:
        if self._configure_error:
            self._health.report([self._configure_error], [], {})
        elif not self._session:
            self._health.report(
                [], ["The node is not active; configure and activate it with `ros2 lifecycle set`."], {}
            )
        elif failure := self._session.worker.failure:
            self._health.report([f"The node is exiting, because its worker failed: {failure}"], [], {})
            raise failure
        else:
            self._health.report(*self._session.status())


def default_threads() -> int:
    """The rest of the robot needs cores too."""
    cores = len(os.sched_getaffinity(0))
    return cores // 2 if cores >= 4 else cores
