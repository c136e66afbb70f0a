"""The node among real robots' cameras and consumers."""

import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from dds import Robot
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy
from rigs import calibrated_plane, known_matcher
from sensor_msgs.msg import CompressedImage, Image

from gwcnet_ros.ros.conversion import to_ros
from gwcnet_ros.ros.harness.listener import float_pixels
from gwcnet_ros.ros.harness.player import Player
from gwcnet_ros.streams import messages
from gwcnet_ros.streams.synchroniser import stamp_of

DEPTH, PREVIEWS = "depth/image_rect", ["preview/points", "preview/disparity_color/compressed"]


def depth_arrives(robot, listener, metres=2):
    listener.forget()
    robot.until(lambda: DEPTH in listener.latest)
    assert np.nanmedian(float_pixels(listener.latest[DEPTH])) == pytest.approx(metres)


def count_over(robot, listener, topic, seconds):
    listener.forget()
    robot.wait(seconds)
    return len(listener.arrivals[topic])


def publish_instead(robot, player, topics):
    """Publishes the player's calibration, and other images than its own."""
    publishers = {topic: robot.node.create_publisher(type(message), topic, 2) for topic, message in topics.items()}

    def publish():
        for publisher, message in (
            *zip(player._publishers, player.infos, strict=False),
            *zip(publishers.values(), topics.values(), strict=True),
        ):
            publisher.publish(message)

    robot.node.create_timer(0.1, publish)


def test_compressed_topics_are_suggested_and_then_read(robot):
    pair, listener = calibrated_plane(), robot.listen([DEPTH])
    player = Player(robot.node, pair)
    for publisher in player._publishers[2:]:
        robot.node.destroy_publisher(publisher)
    packed = [CompressedImage(format="png", data=cv2.imencode(".png", view)[1].tobytes()) for view in pair[:2]]
    publish_instead(robot, player, {"left/image_rect/compressed": packed[0], "right/image_rect/compressed": packed[1]})
    robot.start_stereo(known_matcher())
    robot.until_status("Set `image_transport` to compressed")
    robot.start_stereo(known_matcher(), image_transport="compressed")
    depth_arrives(robot, listener)


def test_a_side_by_side_camera_on_its_own_topic(robot):
    pair, listener = calibrated_plane(), robot.listen([DEPTH, "right/image_raw", "left/image_rect"])
    player = Player(robot.node, pair)
    for publisher in player._publishers[2:]:
        robot.node.destroy_publisher(publisher)
    publish_instead(robot, player, {"usb": to_ros(messages.image(messages.header(5, "usb"), np.hstack(pair[:2])))})
    robot.start_stereo(known_matcher(), side_by_side=True, side_by_side_image="usb", rectify=True)
    depth_arrives(robot, listener)
    robot.until(lambda: listener.has_everything)
    assert bytes(listener.latest["right/image_raw"].data) == pair.right.tobytes()
    assert bytes(listener.latest["left/image_rect"].data) == pair.left.tobytes()


def test_approximate_sync_stamps_the_output_with_the_left_stamp(robot):
    robot.start_stereo(known_matcher(), approximate_sync=True, use_sim_time=True)
    player, listener = Player(robot.node, calibrated_plane()), robot.listen([DEPTH])
    for image, late in zip(player.images, (0, 3_000_000), strict=True):
        image.header = to_ros(messages.header(10**9 + late, "camera"))
    publish_instead(robot, player, {"left/image_rect": player.images[0], "right/image_rect": player.images[1]})
    depth_arrives(robot, listener)
    assert stamp_of(listener.latest[DEPTH]) == 10**9


def test_a_missing_calibration_and_dropped_frames_are_named(robot):
    robot.start_stereo(known_matcher(), right_camera_info="elsewhere")
    player = robot.play(calibrated_plane(), rate=15)
    robot.until_status(f"No CameraInfo on {robot.namespace}/elsewhere")
    extra = robot.node.create_publisher(Image, "left/image_rect", 2)

    def publish_left_alone():
        player.images[0].header.stamp = robot.node.get_clock().now().to_msg()
        extra.publish(player.images[0])

    robot.node.create_timer(0.07, publish_left_alone)
    robot.until_status("large_messages")


def test_a_rig_knocked_too_far_withholds_depth_until_it_is_right_again(robot):
    robot.start_stereo(known_matcher())
    pair, listener = calibrated_plane(), robot.listen([DEPTH, "disparity_color"])
    player = robot.play(pair)
    depth_arrives(robot, listener)
    good, player.images[1] = (
        player.images[1],
        to_ros(messages.image(messages.header(0, "a"), np.roll(pair.right, 22, 0))),
    )
    assert robot.until_status("22.0 px below").level == DiagnosticStatus.ERROR
    listener.forget()
    robot.until(lambda: len(listener.arrivals["disparity_color"]) > 3)
    assert DEPTH not in listener.latest
    player.images[1] = good
    depth_arrives(robot, listener)


def test_not_one_frame_of_swapped_cameras_gives_depth(robot):
    pair, listener = calibrated_plane(), robot.listen([DEPTH])
    robot.start_stereo(known_matcher())
    robot.play(pair._replace(left=pair.right, right=pair.left))
    robot.until_status("swapped")
    assert not listener.latest


def test_a_blind_camera_silences_nav_with_an_error(robot, matcher):
    pair, listener = calibrated_plane(), robot.listen(["nav/obstacles", "nav/clearing"])
    robot.start_stereo(matcher)
    player = robot.play(pair, rate=4)
    robot.until(lambda: listener.has_everything)
    player.images[1] = to_ros(messages.image(messages.header(0, "a"), 0 * pair.right))
    assert robot.until_status("nav/* is silent").level == DiagnosticStatus.ERROR
    assert count_over(robot, listener, "nav/obstacles", 1) == 0


def test_previews_are_rate_limited_and_cost_no_other_matching(robot):
    matcher, listener = known_matcher(), robot.listen(PREVIEWS)
    robot.start_stereo(matcher, preview_rate=2)
    robot.play(calibrated_plane(), rate=15)
    robot.until(lambda: listener.has_everything)
    calls, start = matcher.backend.calls, time.monotonic()
    assert 1 <= count_over(robot, listener, PREVIEWS[0], 2) <= 2 * (time.monotonic() - start) + 1
    assert matcher.backend.calls - calls <= 2 * (time.monotonic() - start) + 2


def test_a_frozen_reliable_subscriber_does_not_slow_the_other_topics(robot):
    robot.start_stereo(known_matcher())
    listener = robot.listen(["depth/camera_info"])
    robot.play(calibrated_plane(), rate=5)
    code = (
        "import rclpy; from sensor_msgs.msg import PointCloud2; rclpy.init(); node = rclpy.create_node('slow');"
        f"node.create_subscription(PointCloud2, '{robot.namespace}/points2',"
        " lambda cloud: print(flush=True), 10); rclpy.spin(node)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as slow:
        try:
            robot.until(lambda: robot.node.count_subscribers(f"{robot.namespace}/points2"))
            robot.wait(1)
            assert slow.stdout.readline()
            slow.send_signal(signal.SIGSTOP)
            assert count_over(robot, listener, "depth/camera_info", 6) >= 0.75 * 6 * 5
        finally:
            slow.send_signal(signal.SIGCONT)
            slow.terminate()


def test_a_topic_whose_publish_blocks_is_rested(robot, monkeypatch):
    node, listener = robot.start_stereo(known_matcher()), robot.listen(["depth/camera_info", "confidence"])
    blocked = []
    monkeypatch.setattr(
        node._outputs._publishers["confidence"], "publish", lambda message: blocked.append(time.sleep(0.3))
    )
    robot.play(calibrated_plane())
    robot.until_status("A slow subscriber blocks confidence")
    listener.forget()
    robot.until(lambda: len(listener.arrivals["depth/camera_info"]) >= 10)
    assert len(blocked) == 2


def test_two_nodes_run_side_by_side(robot):
    other = Robot()
    robot.executor.add_node(other.node)
    other.executor = robot.executor
    for each, disparity in ((robot, 25), (other, 50)):
        each.start_stereo(known_matcher(disparity))
        each.play(calibrated_plane(), rate=5)
    depth_arrives(robot, robot.listen([DEPTH]), 2)
    depth_arrives(robot, other.listen([DEPTH]), 1)


def test_stocks_parameters_and_qos_overrides_are_accepted(robot):
    overrides = {
        f"qos_overrides.{robot.namespace}/{topic}.reliability": "best_effort"
        for topic in ("disparity.publisher", "left/image_rect.subscription")
    }
    node = robot.start_stereo(known_matcher(), P1=50.0, speckle_size=7, **overrides)
    robot.play(calibrated_plane())
    robot.wait(0.5)
    assert node.get_parameter("speckle_size").value == 7
    ends = robot.node.get_publishers_info_by_topic(f"{robot.namespace}/disparity")
    ends += robot.node.get_subscriptions_info_by_topic(f"{robot.namespace}/left/image_rect")
    assert [end.qos_profile.reliability for end in ends] == [ReliabilityPolicy.BEST_EFFORT] * 2
