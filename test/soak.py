"""Runs the node at 30 Hz among malformed frames, calibration changes and camera restarts: `make soak`."""

import argparse
import itertools
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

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
            self.players = [Player(self.robot.node, rig) for rig in RIGS]
            for publisher in self.players[1]._publishers:
                self.robot.node.destroy_publisher(publisher)
            self.players[1]._publishers = self.players[0]._publishers
        player = self.players[self.frames // 700 % 2]
        field, value = next(self.damage) if self.frames % 47 == 0 else ("step", player.images[1].step)
        good = getattr(player.images[1], field)
        setattr(player.images[1], field, value)
        player.publish()
        setattr(player.images[1], field, good)


def resident_megabytes(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def watch_minute(robot, listener, process):
    """Frames, wrong frames, median latency and median memory."""
    listener.forget()
    deadline, wrong, memory = time.monotonic() + 60, 0, []
    while time.monotonic() < deadline:
        depth = float_pixels(robot.until(lambda: listener.latest.pop(DEPTH, None), seconds=20))[::4, ::4]
        known = depth[~np.isnan(depth)]
        wrong += not (known.size > 0.5 * depth.size and np.abs(known - 2).max() < 0.2)
        memory.append(resident_megabytes(process))
    latencies = [arrival.latency for arrival in listener.arrivals[DEPTH]]
    return len(latencies), wrong, 1e3 * np.median(latencies), np.median(memory[-100:])


def main(minutes):
    isolate_dds()
    rclpy.init(args=[])
    robot = Robot()
    listener, _ = robot.listen([DEPTH, "nav/obstacles", "nav/clearing", "preview/points"]), Camera(robot)
    command = [sys.executable, "-m", "gwcnet_ros", "node", "--ros-args", "-r", f"__ns:={robot.namespace}"]
    with subprocess.Popen(command) as process:
        try:
            rows = []
            for minute in range(1, minutes + 1):
                rows.append(watch_minute(robot, listener, process))
                print("minute {}: {} frames, {} wrong, {:.0f} ms, {:.1f} MB".format(minute, *rows[-1]), flush=True)
            process.send_signal(signal.SIGINT)
            status = process.wait(2)
        finally:
            process.kill()
    _, wrong, latency, memory = np.array(rows).T
    checks = {
        "exits cleanly": status == 0,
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
