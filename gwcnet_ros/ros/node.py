"""The stereo node: a lifecycle, parameters and publishers around a StereoStream."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from gwcnet_ros.errors import GwcNetError, SettingError
from gwcnet_ros.machine import default_threads
from gwcnet_ros.ros.diagnostics import Diagnostics
from gwcnet_ros.ros.launch.plan import NAMESPACE, NODE_NAME
from gwcnet_ros.ros.parameters import changed_settings, declare_settings
from gwcnet_ros.ros.publishers import Publishers
from gwcnet_ros.ros.session import Session
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.streams.inputs import with_rectify_implied

REMATCH_SECONDS, REPORT_SECONDS = 0.2, 1.0


class StereoNode(LifecycleNode):
    def __init__(self, **node_options: Any) -> None:
        super().__init__(NODE_NAME, **{"namespace": NAMESPACE} | node_options)
        self.settings = declare_settings(self)
        self.worker_stuck = False  # a slow call outlived its session
        self._matcher: StereoMatcher | None = None
        self._outputs: Publishers | None = None
        self._session: Session | None = None
        self._start_error = ""
        self._diagnostics = Diagnostics(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Simulated time may stand still, and that is when users need to hear why nothing happens.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(REMATCH_SECONDS, self._rematch, clock=steady)
        self.create_timer(REPORT_SECONDS, self._report, clock=steady)
        if self.settings.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    raise GwcNetError(self._start_error)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._configure)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._activate)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._end_session()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def _LifecycleNodeMixin__on_change_state(self, request: Any, response: Any) -> Any:
        """rclpy lets a transition by id that does not fit the state end the process."""
        try:
            return super()._LifecycleNodeMixin__on_change_state(request, response)
        except RuntimeError:
            state = self._state_machine.current_state[1]
            self.get_logger().warning(
                f"Transition {request.transition.id} does not fit the state '{state}'. "
                "Under a lifecycle manager, `autostart` must be false."
            )
            response.success = False
            return response

    def destroy_node(self) -> None:
        self._release()
        super().destroy_node()

    def _attempt(self, step: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            step()
        except Exception as error:  # rclpy would swallow it
            self._start_error = str(error) or repr(error)
            return TransitionCallbackReturn.FAILURE
        self._start_error = ""
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        self.settings = with_rectify_implied(self.settings)
        matcher = self._open_matcher()
        self._outputs = Publishers(self, self.settings)
        self._matcher = matcher

    def _open_matcher(self) -> StereoMatcher:
        return StereoMatcher.from_settings(replace(self.settings, threads=self.settings.threads or default_threads()))

    def _activate(self) -> None:
        assert self._matcher is not None
        assert self._outputs is not None
        self._session = Session(self, self.settings, self._matcher, self._outputs)

    def _end_session(self) -> None:
        if self._session:
            self.worker_stuck = not self._session.close()
            self._session = None

    def _release(self) -> None:
        if self._matcher and self._outputs:
            self._matcher.backend.interrupt()
            self._end_session()
            self._matcher.close()
            self._outputs.destroy()
        self._matcher = self._outputs = None

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self.settings = changed_settings(self.settings, parameters, configured=self._matcher is not None)
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._session:
            self._session.apply(self.settings)
        return SetParametersResult(successful=True)

    def _rematch(self) -> None:
        if self._session:
            self._session.rematch()

    def _report(self) -> None:
        if self._start_error:
            self._diagnostics.report([self._start_error], [], {})
        elif not self._session:
            self._diagnostics.report(
                [], ["The node is not active; configure and activate it with `ros2 lifecycle set`."], {}
            )
        elif failure := self._session.worker.failure:
            self._diagnostics.report([f"The node is exiting, because its worker failed: {failure}"], [], {})
            raise failure
        else:
            self._diagnostics.report(*self._session.status())
