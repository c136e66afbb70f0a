"""Runs the node at 30 Hz among malformed frames, calibration changes, knocks, freezes and restarts: `make soak`."""

import argparse
import itertools
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import rclpy
from dds import Robot
from rigs import LEFT, RIGHT, plane

from gwcnet_ros.evaluation.sample import CalibratedPair
from gwcnet_ros.ros.harness.isolation import isolate_dds
from gwcnet_ros.ros.harness.listener import float_pixels
from gwcnet_ros.ros.harness.player import Player

DEPTH = "depth/image_rect"
# Both rigs see the plane at 2 m, so any mix of their images and calibrations gives another depth.
RIGS = [
    CalibratedPair(*plane(25), (LEFT, RIGHT), None),
    CalibratedPair(*plane(40), (replace(LEFT, cx=300), replace(RIGHT, cx=310, tx=-100)), None),
]
DAMAGE = [("encoding", "junk"), ("step", 3), ("height", 479), ("width", 600), ("width", 0), ("height", 10**9)]

# Frames of each round of ROUND. A knocked rig may read wrong while it settles, and a frozen one until it is noticed.
ROUND, KNOCKED, FROZEN, SETTLING = 2800, range(200, 500), range(900, 1000), 45


def knocked(pair):
    """The right camera, pitched by 0.4 degrees."""
    lens = RIGHT.matrix[:, :3]
    turn = lens @ cv2.Rodrigues(np.radians([0.4, 0, 0]))[0] @ np.linalg.inv(lens)
    return pair._replace(right=cv2.warpPerspective(pair.right, turn, (640, 480), borderMode=cv2.BORDER_REPLICATE))


class Camera:
    def __init__(self, robot):
        self.robot, self.frames, self.damage = robot, 0, itertools.cycle(DAMAGE)
        self.players = None
        self.restart_at = 0
        robot.node.create_timer(1 / 30, self.tick)

    def tick(self):
        self.frames += 1
        if self.frames % 2000 == 1500:
            for publisher in self.players[0]._publishers:
                self.robot.node.destroy_publisher(publisher)
            self.players, self.restart_at = None, self.frames + 90
        if self.frames < self.restart_at:
            return
        if self.players is None:
            self.players = [Player(self.robot.node, rig) for rig in (*RIGS, knocked(RIGS[0]))]
            for player in self.players[1:]:
                for publisher in player._publishers:
                    self.robot.node.destroy_publisher(publisher)
                player._publishers = self.players[0]._publishers
        player = self.players[2 if self.frames % ROUND in KNOCKED else self.frames // 700 % 2]
        if self.frames % ROUND not in FROZEN:
            for image in player.images:  # as sensor noise would
                image.data[0] = self.frames % 256
        field, value = next(self.damage) if self.frames % 47 == 0 else ("step", player.images[1].step)
        good = getattr(player.images[1], field)
        setattr(player.images[1], field, value)
        player.publish()
        setattr(player.images[1], field, good)


def resident_megabytes(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def watch_minute(robot, listener, camera, process):
    """Frames, wrong frames, median latency and median memory."""
    listener.forget()
    deadline, wrong, memory = time.monotonic() + 60, 0, []
    while time.monotonic() < deadline:
        depth = float_pixels(robot.until(lambda: listener.latest.pop(DEPTH, None), seconds=20))[::4, ::4]
        known = depth[~np.isnan(depth)]
        frame = camera.frames % ROUND
        if frame in FROZEN[SETTLING:]:
            wrong += 1
        elif not any(0 <= frame - change < SETTLING for change in (KNOCKED.start, KNOCKED.stop)):
            wrong += not (known.size > 0.5 * depth.size and np.abs(known - 2).max() < 0.2)
        memory.append(resident_megabytes(process))
    latencies = [arrival.latency for arrival in listener.arrivals[DEPTH]]
    return len(latencies), wrong, 1e3 * np.median(latencies), np.median(memory[-100:])


def main(minutes):
    isolate_dds()
    rclpy.init(args=[])
    robot = Robot()
    listener, camera = robot.listen([DEPTH, "nav/obstacles", "nav/clearing", "preview/points"]), Camera(robot)
    command = [sys.executable, "-m", "gwcnet_ros", "node", "--ros-args", "-r", f"__ns:={robot.namespace}"]
    with subprocess.Popen(command) as process:
        try:
            rows = []
            for minute in range(1, minutes + 1):
                rows.append(watch_minute(robot, listener, camera, process))
                print("minute {}: {} frames, {} wrong, {:.0f} ms, {:.1f} MB".format(minute, *rows[-1]), flush=True)
            process.send_signal(signal.SIGINT)
            status = process.wait(2)
        finally:
            process.kill()
    _, wrong, latency, memory = np.array(rows).T
    said = " ".join({status.message for status in robot.statuses})
    checks = {
        "exits cleanly": status == 0,
        "the knock and the freeze were reported": all(word in said for word in ("being corrected", "frozen")),
        "no wrong depth": not wrong.any(),
        "latency has not grown": latency[-1] <= 1.2 * latency[0],
        "memory within 5%": np.abs(memory / memory[0] - 1).max() <= 0.05,
    }
    print(", ".join(f"{name}: {'yes' if held else 'NO'}" for name, held in checks.items()))
    return not all(checks.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    sys.exit(main(parser.parse_args().minutes))
