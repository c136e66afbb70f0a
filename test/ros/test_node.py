import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rigs import calibrated_plane, known_matcher
from sensor_msgs.msg import CameraInfo, Image

from gwcnet_ros.ros.harness.listener import float_pixels
from gwcnet_ros.ros.harness.player import Player

DEPTH = "depth/image_rect"


def depth(robot, listener):
    listener.forget()
    robot.until(lambda: len(listener.arrivals[DEPTH]) > 2)  # earlier pairs may have been under way
    return float_pixels(listener.latest[DEPTH])[240, 320]


def figures(status):
    return {pair.key: pair.value for pair in status.values}


@pytest.mark.parametrize("reliability", [ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE])
def test_a_late_camera_with_latched_info_is_read_as_it_publishes(robot, reliability):
    robot.start_stereo(known_matcher())
    listener, player = robot.listen([DEPTH]), Player(robot.node, calibrated_plane())
    for publisher in player._publishers:
        robot.node.destroy_publisher(publisher)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    cameras, heard = [], []
    for side, info in zip(("left", "right"), player.infos, strict=True):
        robot.node.create_publisher(CameraInfo, f"{side}/camera_info", latched).publish(info)
        cameras.append(
            robot.node.create_publisher(Image, f"{side}/image_rect", QoSProfile(depth=2, reliability=reliability))
        )
    robot.node.create_timer(
        0.1, lambda: [camera.publish(image) for camera, image in zip(cameras, player.images, strict=True)]
    )
    robot.node.create_subscription(Image, DEPTH, heard.append, qos_profile_sensor_data)

    assert depth(robot, listener) == pytest.approx(2)
    assert float_pixels(robot.until(lambda: heard)[0])[240, 320] == pytest.approx(2)
    (reader,) = robot.node.get_subscriptions_info_by_topic(f"{robot.namespace}/left/image_rect")
    assert reader.qos_profile.reliability == reliability


def test_the_newest_pair_wins_and_the_executor_stays_free(robot):
    robot.start_stereo(known_matcher(seconds=0.2))
    listener = robot.listen(["depth/camera_info"])
    robot.play(calibrated_plane(), rate=30)
    robot.until(lambda: len(listener.arrivals["depth/camera_info"]) >= 15)
    assert np.median([arrival.latency for arrival in listener.arrivals["depth/camera_info"][-5:]]) < 0.5
    assert int(figures(robot.until_status("OK"))["skipped pairs"]) > 15


def test_no_pair_is_matched_without_a_subscriber(robot):
    matcher = known_matcher()
    robot.start_stereo(matcher)
    robot.play(calibrated_plane())
    robot.until(lambda: hasattr(matcher.backend, "buffers"))
    robot.wait(0.5)
    assert matcher.backend.calls == 0


def test_bad_input_is_named_and_the_node_recovers(robot):
    robot.start_stereo(known_matcher())
    listener = robot.listen([DEPTH])
    assert f"Nothing publishes {robot.namespace}/left/image_rect" in robot.until_status("Nothing").message
    player = robot.play(calibrated_plane())
    for message, field, bad, cause in [
        (player.images[1], "encoding", "32FC1", "'32FC1' is not supported"),
        (player.images[1], "width", 600, "640x480 but the right is 600x480"),
        (player.infos[1], "p", player.infos[0].p, "`baseline`"),
    ]:
        good = getattr(message, field)
        setattr(message, field, bad)
        assert robot.until_status(cause).level == DiagnosticStatus.ERROR
        listener.forget()
        robot.wait(0.4)
        assert not listener.latest
        setattr(message, field, good)
        assert depth(robot, listener) == pytest.approx(2)
    assert robot.until_status("OK").level == DiagnosticStatus.OK


def test_skewed_stamps_are_measured_and_the_remedy_named(robot):
    robot.start_stereo(known_matcher())
    player = Player(robot.node, calibrated_plane())

    def publish_skewed():
        for publisher, image, late in zip(player._publishers[2:], player.images, (0, 3_000_000), strict=True):
            image.header.stamp.sec, image.header.stamp.nanosec = image.header.stamp.sec + 1, late
            publisher.publish(image)

    player.images[1].header = type(player.images[0].header)()
    robot.node.create_timer(0.1, publish_skewed)
    assert "`approximate_sync`" in robot.until_status("3 ms apart").message


def test_live_parameters_apply_and_rejected_ones_change_nothing(robot):
    node, listener = robot.start_stereo(known_matcher(), max_depth=5), robot.listen([DEPTH])
    robot.play(calibrated_plane())
    assert node.get_parameter("max_depth").type_ == Parameter.Type.DOUBLE
    for name, value, cause in [
        ("min_depth", 6.0, "must be above"),
        ("model", "other", "cannot change"),
        ("baseline", "x", "number"),
    ]:
        result = node.set_parameters_atomically([Parameter("frame_id", value="changed"), Parameter(name, value=value)])
        assert not result.successful
        assert cause in result.reason
    assert depth(robot, listener) == pytest.approx(2)
    assert listener.latest[DEPTH].header.frame_id != "changed"
    assert node.set_parameters_atomically([Parameter("max_depth", value=1)]).successful
    assert depth(robot, listener) == np.inf


def test_it_publishes_only_while_active(robot):
    node, listener = robot.start_stereo(known_matcher(), autostart=False), robot.listen([DEPTH])
    robot.play(calibrated_plane())
    for _ in range(2):
        robot.until_status("not active")
        listener.forget()
        node.trigger_configure()
        robot.wait(0.4)
        assert not listener.latest
        node.trigger_activate()
        assert depth(robot, listener) == pytest.approx(2)
        node.trigger_deactivate()
        node.trigger_cleanup()


def test_a_dead_worker_ends_the_node(robot):
    robot.start_stereo(known_matcher(lambda left: 1 / 0))
    robot.listen([DEPTH])
    robot.play(calibrated_plane())
    with pytest.raises(ZeroDivisionError):
        robot.wait(30)


def test_an_idle_node_uses_no_cpu(robot, matcher):
    robot.start_stereo(matcher)
    listener = robot.listen([DEPTH])
    robot.play(calibrated_plane())
    assert depth(robot, listener) == pytest.approx(2, abs=0.08)
    robot.camera_timer.cancel()
    robot.wait(0.5)
    before = time.process_time()
    robot.wait(2)
    assert time.process_time() - before < 0.5  # the test spins too


def test_a_transition_that_does_not_fit_is_refused_and_the_node_goes_on(robot):
    robot.start_stereo(known_matcher())
    client = robot.node.create_client(ChangeState, "stereo_node/change_state")
    robot.until(client.service_is_ready)
    answer = client.call_async(ChangeState.Request(transition=Transition(id=Transition.TRANSITION_CONFIGURE)))
    robot.until(answer.done)
    assert not answer.result().success
    robot.play(calibrated_plane())
    assert depth(robot, robot.listen([DEPTH])) == pytest.approx(2)


def test_a_qos_override_changes_its_own_topic_alone(robot):
    robot.start_stereo(
        known_matcher(), **{f"qos_overrides.{robot.namespace}/disparity.publisher.reliability": "best_effort"}
    )
    offered = [robot.node.get_publishers_info_by_topic(f"{robot.namespace}/{topic}") for topic in ("disparity", DEPTH)]
    assert [end.qos_profile.reliability for (end,) in offered] == [
        ReliabilityPolicy.BEST_EFFORT,
        ReliabilityPolicy.RELIABLE,
    ]


def test_a_misspelt_parameter_is_named_and_a_dumped_null_is_unset(robot, capfd):
    robot.start_stereo(
        known_matcher(),
        base_line=0.2,
        **{f"qos_overrides.{robot.namespace}/left/image_rect.subscription.depth": "null"},
    )
    robot.play(calibrated_plane())
    assert depth(robot, robot.listen([DEPTH])) == pytest.approx(2)
    assert "`base_line` is unknown, and has no effect. The nearest name is `baseline`" in capfd.readouterr().err


def test_max_rate_skips_pairs_before_they_are_matched(robot):
    robot.start_stereo(matcher := known_matcher(), max_rate=2.0)
    listener = robot.listen([DEPTH])
    robot.play(calibrated_plane(), rate=20)
    robot.until(lambda: listener.has_everything)
    calls, start = matcher.backend.calls, time.monotonic()
    robot.until(lambda: matcher.backend.calls >= calls + 5)
    assert time.monotonic() - start > 1.5
    assert robot.statuses[-1].level == DiagnosticStatus.OK
