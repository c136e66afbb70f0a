"""A robot that steers by its costmap and stops by its collision monitor, in rooms drawn by chance."""

import cv2
import numpy as np
import pytest
from nav2 import Costmap, must_stop
from rooms import Mount, box, floor, textured, wall

from gwcnet_ros import Camera, StereoPipeline

RADIUS, CAMERA_AHEAD, SPEED, TURN_RATE, PERIOD, GOAL = 0.2, 0.2, 0.4, 1.2, 0.2, 3.6
WIDE = Camera(640, 480, 350.0, 350.0, 319.5, 239.5)
# Deep, wide, tall, and how far off the floor.
KINDS = [(0.04, 0.04, 1.0, 0), (0.1, 0.5, 0.07, 0), (0.3, 0.3, 0.4, 0), (0.2, 0.4, 0.1, 0), (0.05, 0.5, 0.08, 0.25)]


class Robot:
    def __init__(self, matcher, faces, height, pitch):
        self.pipeline, self.costmap, self.faces = StereoPipeline(matcher), Costmap(), faces
        self.on_robot = Mount(height, pitch, x=CAMERA_AHEAD, y=0.05, camera=WIDE)
        self.place, self.heading, self.steps = np.zeros(2), 0.0, 0

    def step(self, heading):
        """Turns towards the heading. Returns whether the collision monitor held it."""
        self.steps += 1
        turn = np.clip(heading - self.heading, -TURN_RATE * PERIOD, TURN_RATE * PERIOD)
        speed = SPEED if abs(heading - self.heading) < 0.35 else 0
        rotation = cv2.Rodrigues(np.array([0, 0, self.heading]))[0]
        x, y = self.place + (rotation @ self.on_robot.origin)[:2]
        mount = self.on_robot.moved(x=x, y=y, yaw=np.degrees(self.heading))
        view = mount.look(self.faces, seed=self.steps)
        frame = self.pipeline(view.left, view.right, mount.rig, PERIOD * self.steps)
        self.costmap.update(frame, mount)
        is_held = must_stop(self.on_robot.in_world(frame.obstacles), speed)
        self.heading += turn
        self.place += speed * PERIOD * (not is_held) * np.array([np.cos(self.heading), np.sin(self.heading)])
        return is_held

    def free_heading(self):
        """The one nearest to the goal's whose next metre keeps clear of every lethal cell."""
        marks = self.costmap.marks() - self.place
        for heading in sorted(np.arange(-1.8, 1.81, 0.1), key=lambda each: abs(each) + 0.8 * abs(each - self.heading)):
            along, aside = (marks @ [[np.cos(heading), -np.sin(heading)], [np.sin(heading), np.cos(heading)]]).T
            if not ((along > 0) & (along < 1) & (np.abs(aside) < RADIUS + 0.12)).any():
                return heading
        pytest.fail("the costmap leaves no way")


def gap(place, things):
    return min(np.linalg.norm((np.abs(place - middle) - half).clip(0)) for middle, half in things)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "height", "pitch"), [(0, 0.3, 0), (1, 0.2, 5), (2, 0.6, 25)])
def test_it_crosses_a_room_and_neither_touches_anything_nor_stops_for_nothing(matcher, seed, height, pitch):
    rng, faces, things = np.random.default_rng(seed), [floor(textured(seed + 5, 0.5)), wall(6)], []
    for number, x in enumerate((1.3, 2.2, 3.0)):
        deep, wide, tall, low = KINDS[(2 * seed + number) % len(KINDS)]
        y = rng.uniform(-0.15, 0.15) + number * rng.choice([-0.4, 0.4])
        faces += box(x, y, (deep, wide, tall), textured(3) if rng.random() < 0.5 else rng.uniform(30, 90), low)
        things.append((np.array([x + deep / 2, y]), np.array([deep, wide]) / 2))
    robot = Robot(matcher, faces, height, pitch)
    while robot.place[0] < GOAL:
        is_held = robot.step(robot.free_heading())
        assert gap(robot.place, things) > RADIUS
        assert not is_held or gap(robot.place, things) < 0.75
        assert robot.steps < 90


@pytest.mark.parametrize("kind", KINDS[:3], ids=["post", "plank", "box"])
def test_driven_straight_at_a_thing_it_stops_for_good(matcher, kind):
    deep, wide, tall, _ = kind
    robot = Robot(matcher, [floor(), wall(6), *box(1.0, 0, (deep, wide, tall), 60)], 0.25, 10)
    assert [robot.step(0) for _ in range(12)][-3:] == [True] * 3
    assert 0.25 < 1.0 - RADIUS - robot.place[0] < 0.5
