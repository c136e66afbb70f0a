"""Large messages between processes, with the shared-memory segment that Fast DDS has by default."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from gwcnet_ros.ros.harness import isolation

SCRIPT = """
import subprocess, sys, time, rclpy
from dds import Robot
from rigs import LEFT, RIGHT, plane
from rclpy.qos import QoSProfile
from gwcnet_ros.evaluation.sample import CalibratedPair
from gwcnet_ros.ros.conversion import message_class
from gwcnet_ros.streams.outputs import OUTPUTS
from gwcnet_ros.streams.synchroniser import stamp_of

width, height, rate, pause = map(float, sys.argv[1:5])
rclpy.init()
robot = Robot()
if sys.argv[5:]:  # in a second process, the camera and the node
    from rigs import known_matcher
    robot.node = rclpy.create_node("camera", namespace=sys.argv[5])
    robot.namespace = sys.argv[5]
    robot.executor.add_node(robot.node)
    robot.start_stereo(known_matcher())
    size = int(width), int(height)
    robot.play(CalibratedPair(*plane(25, *size), (LEFT.resized(*size), RIGHT.resized(*size)), None), rate)
    robot.wait(50)
heard = {topic: [] for topic in ("depth/camera_info", "disparity", "depth/image_rect", "points2")}
def hear(topic, message):
    heard[topic].append((stamp_of(message), time.time() - stamp_of(message) / 1e9))
    time.sleep(pause)
for topic in heard:
    depth = 1 if pause else 10
    robot.node.create_subscription(message_class(OUTPUTS[topic].type), topic, lambda m, t=topic: hear(t, m), depth)
with subprocess.Popen([sys.executable, *sys.orig_argv[1:], robot.namespace]) as node:
    try:
        robot.until(lambda: all(heard.values()))
        start = time.time() + 0.5
        robot.wait(4.5)
    finally:
        node.terminate()
windows = [[each for each in found if start < each[0] / 1e9 < start + 3] for found in heard.values()]
print(*map(len, windows), max(age for window in windows for _, age in window))
"""


@pytest.fixture
def deliver(tmp_path, monkeypatch):
    pytest.importorskip("rclpy")
    ours = Path(isolation.__file__).with_name("shared_memory_only.xml").read_text()
    (tmp_path / "default_sizes.xml").write_text(re.sub("<segment_size>.*</segment_size>", "", ours))
    for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "default_sizes.xml"))

    def run(*arguments):
        command = [sys.executable, "-c", f"import sys; sys.path = {sys.path}\n{SCRIPT}", *map(str, arguments)]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=90)
        return list(map(float, done.stdout.split()))

    return run


@pytest.mark.parametrize(("width", "height", "rate"), [(320, 240, 10), (640, 480, 10), (1280, 720, 5)])
def test_a_reliable_subscriber_gets_every_large_message(deliver, width, height, rate):
    published, *received, _ = deliver(width, height, rate, 0)
    assert published >= rate
    assert min(received) >= 0.9 * published


def test_a_slow_subscriber_gets_fresh_frames(deliver):
    *_, age = deliver(320, 240, 10, 0.1)
    assert age < 1
