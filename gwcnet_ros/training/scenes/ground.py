"""Scenes as a ground robot sees them, in metres. A place is (right, up, ahead) from under the camera."""

from math import cos, pi, sin

import numpy as np
from numpy.random import Generator

from gwcnet_ros.training.scenes import textures
from gwcnet_ros.training.scenes.layout import FLOOR_AXES, SKY_DISPARITY, Layout, Material, rotation
from gwcnet_ros.training.scenes.render import BOX, CYLINDER, PLANE, View
from gwcnet_ros.training.scenes.textures import TextureBank, log_uniform

FRAME_HEIGHT = 480  # a sample is a window of the camera's frame
ENDLESS = 30.0  # half the length of a thing whose ends are out of view
PAINT = 3e-4  # half its thickness
Triple = tuple[float, float, float] | np.ndarray


class GroundLayout(Layout):
    def __init__(self, rng: Generator, bank: TextureBank, height: int, width: int) -> None:
        super().__init__(rng, bank, height, width)
        focal = log_uniform(rng, 240, 620)
        top = max(FRAME_HEIGHT - height, 0) * rng.beta(2, 1.3)
        self.view = View(0.0, 0.0, focal, width / 2 + rng.uniform(-0.3, 0.3) * focal, FRAME_HEIGHT / 2 - top)
        pitch = rng.normal(0, 0.02) if rng.random() < 0.65 else rng.uniform(-0.05, 0.55)
        self.upright = rotation(-pitch, 0, rng.normal(0, rng.choice([0.002, 0.025])))
        self._camera_height = log_uniform(rng, *((0.18, 0.6) if rng.random() < 0.6 else (0.1, 1.5)))
        self._baseline = log_uniform(rng, 0.05, 0.2)
        self._camouflage, self._plain_share = None, rng.uniform(0.3, 0.9)
        self._nearest = self._depth = 0.0  # of what may be placed
        # Bold texture all around tempts a network to read straight through a plain thing.
        self._bold = rng.random() < 0.3
        self._floor = self._floor_material()

    def site(self, limit: int) -> None:
        """A room, a corridor or a yard, with what stands and lies on its floor."""
        rng = self.rng
        lowest = self._ray(self.width / 2, self.height)[1] * self.view.focal / self._camera_height
        self._baseline = min(self._baseline, (limit - 6) / max(lowest, 1e-3))
        self.floor_height = self._camera_height / self._baseline
        self._nearest = max(self.view.focal * self._baseline / (limit - 8), 0.3)
        self._depth = max(log_uniform(rng, 2, 11), 2.5 * self._nearest)
        self._enclose()
        low = {self._plank: 10, self._paint: 6, self._rail: 2.5, self._span: 2, self._pallet: 0.6, self._steps: 0.7}
        low |= {self._cable: 0.8, self._post: 1.2, self._bar: 9}
        bulky = {self._furniture: 4, self._rack: 1.3, self._fence: 1.6, self._ribbed_panel: 1.4, self._cabinet: 2}
        bulky |= {self._partition: 1}
        if self._bold:
            low |= {self._span: 16, self._rail: 8}
            bulky = {self._fence: 5, self._ribbed_panel: 1, self._partition: 1, self._furniture: 1}
        for makers, count, nearest in ((low, 3.2, 0.0), (bulky, 1.0 if self._bold else 1.7, 0.9)):
            shares = np.array(list(makers.values()))
            for kind in rng.choice(len(makers), rng.poisson(count), p=shares / shares.sum()):
                list(makers)[kind](self._spot(nearest))
        if rng.random() < 0.5:
            far = self._disparity(self._depth)
            self._furnish(far, min(2.5 * far + 3, limit - 4), log_uniform(rng, 0.5, 4), grounded=0.8)

    def _enclose(self) -> None:
        rng = self.rng
        self.has_sky = rng.random() < 0.12
        far = SKY_DISPARITY if self.has_sky else 0.5
        self._add(PLANE, self._point(0, 0, far), np.eye(3), self._finish(1), far)
        self._lay_floor()
        turn = rng.normal(0, 0.08) if rng.random() < 0.5 else rng.uniform(-0.8, 0.8)
        paint, tall = (
            self._bold_finish() if self._bold else self._finish(0.65),
            rng.uniform(0.8, 3) if self.has_sky else 8.0,
        )
        if rng.random() < 0.12:
            paint = self._ribbed_finish()
        self._wall(np.array([0, 0, self._depth]), turn, tall, paint)
        for side in (-1, 1):
            if rng.random() < 0.4:
                away, along = log_uniform(rng, 0.6, 4), rng.uniform(0.35, 0.8) * self._depth
                place = side * away * _across(turn) + along * _across(turn - pi / 2)
                self._wall(place, turn + side * pi / 2, tall, paint if rng.random() < 0.6 else self._finish(0.65))
        if not self.has_sky and rng.random() < 0.6:
            self._box((0, rng.uniform(2.3, 3.5), self._depth / 2), (ENDLESS, 0.01, ENDLESS), turn, self._finish(0.7))

    def _lay_floor(self) -> None:
        rng, level = self.rng, 0.0
        scale = self._disparity(max(4 * self._camera_height, 1.0))
        if rng.random() < 0.06:  # it ends in a drop
            edge, level = self._spot(), -log_uniform(rng, 0.08, 0.6)
            turn = rng.normal(0, 0.3)
            centre = edge - ENDLESS * _across(turn - pi / 2) + (0, level / 2, 0)
            self._box(centre, (ENDLESS, -level / 2, ENDLESS), turn, self._floor, scale)
        axes = FLOOR_AXES @ rotation(yaw=rng.uniform(0, pi)) @ self.upright
        self._add(PLANE, self._in_camera((0, level, 0)), axes, self._floor, scale)

    def _wall(self, place: np.ndarray, turn: float, tall: float, paint: Material) -> None:
        rng, outwards = self.rng, _across(turn + pi / 2)
        self._box(place - 0.1 * outwards + (0, tall / 2 - 1, 0), (ENDLESS, tall / 2 + 1, 0.1), turn, paint)
        for up, chance in ((0.04, 0.5), (rng.uniform(0.3, 1.1), 0.15)):  # a skirting board and a handrail
            if rng.random() < chance:
                self._box(place + _up(up), (ENDLESS, rng.uniform(0.02, 0.06), 0.015), turn, self._finish(0.8))
        for _ in range(rng.integers(0, 4)):
            middle = place + rng.normal(0, 0.4 * self._depth) * _across(turn) + 0.02 * outwards
            if rng.random() < 0.3:
                half = (rng.uniform(0.15, 0.7), rng.uniform(0.15, 0.5), 0.01)
                self._box(middle + _up(rng.uniform(0.4, 1.8)), half, turn, self._finish(0.1))
            else:
                self._door(middle + _up(rng.choice([0, 0, 0.9])), turn, log_uniform(rng, 0.9, 5), rng.uniform(1, 2.6))

    def _door(self, foot: np.ndarray, turn: float, wide: float, tall: float) -> None:
        """Panels between equal bars, each of which matches all the others."""
        rng, frame = self.rng, self._finish(0.85)
        self._box(foot + _up(tall / 2), (wide / 2, tall / 2, 0.004), turn, self._finish(0.85))
        pitch = log_uniform(rng, 0.1, 0.7)
        bar, proud = pitch * log_uniform(rng, 0.02, 0.16), log_uniform(rng, 0.006, 0.04)
        for shift in (0, 2.6 * bar)[: rng.integers(1, 3)]:
            self._bars(foot + shift * _across(turn), turn, wide, pitch, (bar, tall / 2, proud), frame)
        for up in np.linspace(0, tall, rng.integers(2, 7)):
            self._box(foot + _up(up), (wide / 2, bar * 0.6, proud * 0.9), turn, frame)

    def _bars(self, foot: np.ndarray, turn: float, wide: float, pitch: float, half: Triple, finish: Material) -> None:
        count = min(int(wide / pitch), 120) + 1
        for offset in (np.arange(count) - (count - 1) / 2) * pitch:
            self._box(foot + offset * _across(turn) + _up(half[1]), half, turn, finish)

    def _plank(self, spot: np.ndarray) -> None:
        rng = self.rng
        tall = log_uniform(rng, 0.02, 0.12)
        half = (log_uniform(rng, 0.08, 1.0), tall, log_uniform(rng, 0.015, 0.2))
        with self.watching():
            if rng.random() < 0.88:
                self._box(spot + _up(tall), half, self._turn(), self._low_finish())
            else:
                self._pipe(spot + _up(tall), tall, half[0], self._turn(), self._low_finish())

    def _paint(self, spot: np.ndarray) -> None:
        """Stripes, rugs and shadows: they look like planks, and are floor."""
        rng = self.rng
        half = (log_uniform(rng, 0.15, 4), PAINT, log_uniform(rng, 0.02, 0.5))
        shadow = self._floor._replace(albedo=self._floor.albedo * rng.uniform(0.3, 0.85))
        turn = self._turn() if rng.random() < 0.6 else rng.uniform(0, pi)
        lift = _up(PAINT * rng.random())  # or two would share one plane
        with self.watching():
            self._box(spot + lift, half, turn, shadow if rng.random() < 0.3 else self._low_finish())

    def _rail(self, spot: np.ndarray) -> None:
        """A bar between posts, or one that hangs free."""
        rng, turn, finish = self.rng, self._turn(), self._finish(0.8)
        long, thick = log_uniform(rng, 0.2, 1.2), log_uniform(rng, 0.008, 0.06)
        up = log_uniform(rng, 0.1, 0.9) + thick
        with self.watching():
            if rng.random() < 0.7:
                self._box(spot + _up(up), (long, thick, log_uniform(rng, 0.005, 0.05)), turn, finish)
            else:
                self._pipe(spot + _up(up), thick, long, turn, finish)
        if rng.random() < 0.75:
            post = log_uniform(rng, 0.008, 0.035)
            half = (post, (up + thick) / 2 * rng.choice([1, 1.4]), post)
            self._bars(spot, turn, 2.01 * long, 2 * long, half, finish if rng.random() < 0.6 else self._finish(0.5))

    def _bar(self, spot: np.ndarray) -> None:
        """A fork, an arm or a shelf that juts out, only a few rows tall. Nothing but its ends tells how near it is."""
        rng = self.rng
        half = np.array([log_uniform(rng, 0.1, 0.5), log_uniform(rng, 0.005, 0.025), 0.01]) * spot[2]
        with self.watching():
            self._box(spot + _up(self._camera_height * rng.uniform(0.35, 1.3)), half, self._turn(), self._low_finish())

    def _span(self, spot: np.ndarray) -> None:
        """A rail, a kerb, a table's edge or a painted stripe, right across the view."""
        rng, finish = self.rng, self._finish(0.8)
        turn = rng.normal(0, rng.choice([0.003, 0.1]))
        thick, kind = log_uniform(rng, 0.012, 0.08), rng.random()
        with self.watching(endless=True):
            if kind < 0.2:
                self._box(spot, (ENDLESS, PAINT, 3 * thick), turn, finish)
            elif kind < 0.5:
                self._box(spot + _up(thick), (ENDLESS, thick, log_uniform(rng, 0.005, 0.15)), turn, finish)
            else:
                centre, tilt = (
                    spot + _up(self._camera_height * rng.uniform(0.3, 1.3)),
                    rng.choice([0, rng.normal(0, 0.04)]),
                )
                if kind < 0.8:
                    self._box(centre, (ENDLESS, thick, log_uniform(rng, 0.005, 0.3)), turn, finish, tilt=tilt)
                else:
                    self._pipe(centre, thick, ENDLESS, turn, finish, tilt)

    def _furniture(self, spot: np.ndarray) -> None:
        """A table, a bench or a chair."""
        rng, turn, finish = self.rng, self._turn(), self._finish(0.75)
        wide, deep, up = log_uniform(rng, 0.18, 0.9), log_uniform(rng, 0.15, 0.45), rng.uniform(0.25, 0.8)
        leg, ahead = log_uniform(rng, 0.007, 0.04), _across(turn - pi / 2)
        with self.watching():
            self._box(spot + deep * ahead + _up(up), (wide, log_uniform(rng, 0.01, 0.08), deep), turn, finish)
        for offset in (leg, 2 * deep - leg):
            self._bars(spot + offset * ahead, turn, 2 * wide, 1.8 * wide, (leg, up / 2, leg), finish)
        if wide < 0.35:
            self._box(spot + rng.choice([0, 2 * deep]) * ahead + _up(1.5 * up), (wide, up / 2, leg), turn, finish)

    def _rack(self, spot: np.ndarray) -> None:
        rng, turn, finish = self.rng, self._any_turn(), self._finish(0.85)
        bay, deep, tall = rng.uniform(0.5, 1.5), rng.uniform(0.15, 0.5), rng.uniform(1, 3)
        wide, post, ahead = bay * rng.integers(1, 4), log_uniform(rng, 0.01, 0.04), _across(turn - pi / 2)
        for offset in (0, 2 * deep):
            self._bars(spot + offset * ahead, turn, wide + 0.01, bay, (post, tall / 2, post), finish)
        goods = self._finish(0.6)
        for up in np.arange(rng.uniform(0.08, 0.5), tall, rng.uniform(0.3, 0.9)):
            middle = spot + deep * ahead + _up(up)
            self._box(middle, (wide / 2, 1.3 * post, deep), turn, finish)
            for offset in rng.uniform(-0.45, 0.45, rng.integers(0, 4)) * wide:
                size = rng.uniform(0.3, 0.9) * deep
                self._box(middle + offset * _across(turn) + _up(size), (size, size, size), turn, goods)
        if rng.random() < 0.5:
            self._pipe(spot + _up(tall / 3), post / 2, bay * 0.7, turn, finish, rng.choice([-0.8, 0.8]))

    def _fence(self, spot: np.ndarray) -> None:
        rng, turn, finish = self.rng, self._turn(), self._finish(0.8)
        pitch, wide, tall = log_uniform(rng, 0.018, 0.11), log_uniform(rng, 0.6, 4), log_uniform(rng, 0.25, 1.6)
        with self.watching():
            half = (pitch * rng.uniform(0.1, 0.35), tall / 2, log_uniform(rng, 0.001, 0.01))
            self._bars(spot, turn, wide, pitch, half, finish)
        for up in rng.uniform(0.1, 1, rng.integers(0, 3)) * tall:
            self._box(spot + _up(up), (min(wide, 120 * pitch) / 2, 0.015, 0.004), turn, finish)

    def _ribbed_panel(self, spot: np.ndarray) -> None:
        half = (log_uniform(self.rng, 0.2, 1.6), log_uniform(self.rng, 0.12, 0.9), 0.005)
        self._box(spot + _up(half[1]), half, self._turn(), self._ribbed_finish())

    def _partition(self, spot: np.ndarray) -> None:
        """Folding doors across much of the view."""
        self._door(
            spot * self.rng.uniform(1, 1.8), self._turn(), log_uniform(self.rng, 1.2, 4), self.rng.uniform(1, 2.4)
        )

    def _cabinet(self, spot: np.ndarray) -> None:
        rng, turn = self.rng, self._any_turn()
        wide, tall, deep = log_uniform(rng, 0.12, 0.9), log_uniform(rng, 0.12, 1), log_uniform(rng, 0.1, 0.4)
        self._box(spot + deep * _across(turn - pi / 2) + _up(tall), (wide, tall, deep), turn, self._finish(0.65))
        if rng.random() < 0.4:
            self._door(spot, turn, 2 * wide, 2 * tall)

    def _pallet(self, spot: np.ndarray) -> None:
        turn, finish = self._any_turn(), self._low_finish()
        ahead = _across(turn - pi / 2)
        with self.watching():
            self._bars(spot + 0.4 * ahead, turn, 1.11, 0.55, (0.05, 0.06, 0.4), finish)
            for offset in np.linspace(0.05, 0.75, 5):
                self._box(spot + offset * ahead + _up(0.13), (0.6, 0.011, 0.055), turn, finish)

    def _steps(self, spot: np.ndarray) -> None:
        rng, turn, finish = self.rng, self._turn(), self._low_finish()
        wide, rise, tread = log_uniform(rng, 0.3, 2), rng.uniform(0.03, 0.09), rng.uniform(0.12, 0.4)
        with self.watching():
            for step in range(rng.integers(1, 5)):
                centre = spot + (2 * step + 1) * tread * _across(turn - pi / 2) + _up(rise * (step + 1))
                self._box(centre, (wide, rise * (step + 1), tread), turn, finish)

    def _cable(self, spot: np.ndarray) -> None:
        rng = self.rng
        radius, hangs = log_uniform(rng, 0.003, 0.015), rng.random() < 0.6
        centre = spot + _up(rng.uniform(0.1, 0.6) if hangs else radius)
        self._pipe(centre, radius, rng.uniform(0.5, 2), self._any_turn(), self._finish(0.9), hangs * rng.normal(0, 0.6))

    def _post(self, spot: np.ndarray) -> None:
        rng = self.rng
        long, lean = log_uniform(rng, 0.15, 1.2), rng.choice([0, rng.normal(0, 0.2)])
        self._pipe(spot + _up(long), log_uniform(rng, 0.008, 0.12), long, 0, self._finish(0.7), pi / 2 + lean)

    def _spot(self, nearest: float = 0.0) -> np.ndarray:
        """A place on the floor, in view or just under it."""
        rng = self.rng
        bottom = self._ray(self.width / 2, self.height)
        near = 0.85 * self._camera_height * bottom[2] / max(bottom[1], 0.35 * self._camera_height)
        near = min(max(near, nearest, self._nearest), 0.6 * self._depth)
        ahead = log_uniform(rng, near, min(0.9 * self._depth, max(3.5, 2 * near)))
        ray = self._ray(rng.uniform(0.05, 1.05) * self.width, self.height / 2)
        return np.array([ahead * ray[0] / ray[2], 0, ahead])

    def _turn(self) -> float:
        """Mostly square to the view, where a level edge says least."""
        return self.rng.normal(0, self.rng.choice([0.02, 0.15, 0.6]))

    def _any_turn(self) -> float:
        return self.rng.uniform(-1.3, 1.3)

    def _finish(self, plain_share: float) -> Material:
        rng, material = self.rng, self._material()
        albedo = log_uniform(rng, 0.005, 0.1) if rng.random() < 0.12 else rng.uniform(0.1, 0.9)
        if rng.random() < plain_share:
            return material._replace(contrast=log_uniform(rng, 3e-4, 0.02), albedo=albedo, gloss=0.0)
        return material._replace(contrast=log_uniform(rng, 0.03, 0.4), albedo=albedo)

    def _bold_finish(self) -> Material:
        rng = self.rng
        texture = self.bank.pick(rng, textures.clouds if rng.random() < 0.6 else None)
        return Material(texture, log_uniform(rng, 0.3, 1.2), rng.uniform(0.3, 0.7), log_uniform(rng, 0.1, 0.5), 0.0)

    def _ribbed_finish(self) -> Material:
        texture = self.bank.pick(self.rng, textures.ribs if self.rng.random() < 0.6 else textures.tiles)
        return self._finish(0)._replace(texture=texture, gloss=0.0, upright=True)

    def _low_finish(self) -> Material:
        finish = self._finish(0.72)
        if self.rng.random() < 0.3:
            return finish._replace(albedo=self._floor.albedo * log_uniform(self.rng, 0.7, 1.4))
        return finish

    def _floor_material(self) -> Material:
        if self._bold:
            return self._bold_finish()
        rng, finish = self.rng, self._finish(0.22)
        painter = [textures.boards, textures.clouds, textures.tiles, None][rng.choice(4, p=[0.3, 0.3, 0.1, 0.3])]
        return finish._replace(
            texture=self.bank.pick(rng, painter),
            texels_per_pixel=log_uniform(rng, 0.25, 1.5),
            albedo=rng.uniform(0.15, 0.75),
            contrast=finish.contrast * log_uniform(rng, 0.4, 1),
        )

    def _box(
        self, centre: Triple, half: Triple, turn: float, finish: Material, scale: float = 0.0, tilt: float = 0.0
    ) -> None:
        """The texture has its nominal scale at the disparity `scale`, or else at the box's own."""
        self._place(BOX, centre, half, rotation(roll=tilt) @ rotation(yaw=-turn), finish, scale)

    def _pipe(
        self, centre: Triple, radius: float, long: float, turn: float, finish: Material, tilt: float = 0.0
    ) -> None:
        self._place(
            CYLINDER, centre, (radius, long, radius), rotation(roll=pi / 2 + tilt) @ rotation(yaw=-turn), finish
        )

    def _place(
        self, shape: int, centre: Triple, half: Triple, axes: np.ndarray, finish: Material, scale: float = 0.0
    ) -> None:
        scale = scale or self._disparity(max(centre[2], self._nearest))
        half = np.multiply(half, scale / self._baseline)
        self._add(shape, self._in_camera(centre), axes @ self.upright, finish, scale, half)

    def _in_camera(self, place: Triple) -> np.ndarray:
        return np.array([place[0], self._camera_height - place[1], place[2]]) @ self.upright / self._baseline

    def _ray(self, column: float, row: float) -> np.ndarray:
        """Right, down and ahead."""
        return self.upright @ self._point(column, row, self.view.focal)

    def _disparity(self, distance: float) -> float:
        return self.view.focal * self._baseline / distance


def _across(turn: float) -> np.ndarray:
    """The direction of a thing's length. A quarter turn less points away from the camera."""
    return np.array([cos(turn), 0, -sin(turn)])


def _up(height: float) -> np.ndarray:
    return np.array([0, height, 0])
