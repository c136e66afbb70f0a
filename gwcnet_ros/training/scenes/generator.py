"""Turns a random layout into a labelled pair."""

import cv2
import numpy as np
from numpy.random import Generator

from gwcnet_ros.training.samples import Sample
from gwcnet_ros.training.scenes import camera, textures
from gwcnet_ros.training.scenes.ground import GroundLayout
from gwcnet_ros.training.scenes.layout import Layout
from gwcnet_ros.training.scenes.render import Light, View, cast, render
from gwcnet_ros.training.scenes.textures import TextureBank, log_uniform

LAYOUT_SHARES = {Layout.room: 0.55, Layout.street: 0.25, Layout.wall: 0.2}
GROUND_SHARE, SIMULATED_SHARE, SHAKEN_SHARE = 0.5, 0.4, 0.13  # the second is a share of the first
MIN_GROUND_RANGE = 64
NARROW_GAP = np.ones((1, 11), np.uint8)
FAINTEST_TEXTURE = 0.004  # a step in radiance, as a share of the image's mean
UNSEEN_SEED = 2**32  # past every recipe's seed
LAMP_SHRINK = 3  # a coarse shadow map is cheap, and gives soft shadows


class SceneGenerator:
    """Draws pairs. A pair depends only on the generator's seed and on the `rng` passed in."""

    def __init__(self, seed: int = 0, texture_copies: int = 5) -> None:
        self._bank = TextureBank(seed, texture_copies)

    def __call__(self, rng: Generator, height: int, width: int, disparity_range: int, faults: bool = True) -> Sample:
        layout: Layout
        if disparity_range >= MIN_GROUND_RANGE and rng.random() < GROUND_SHARE:
            layout = GroundLayout(rng, self._bank, height, width)
            layout.site(disparity_range)
            rig, simulated = (1.0, 0.0), rng.random() < SIMULATED_SHARE
        else:
            layout = Layout(rng, self._bank, height, width)
            # Most robots search a far wider range than what they see.
            reach = max(int(disparity_range * log_uniform(rng, 0.3, 1)), 48) if rng.random() < 0.5 else disparity_range
            arrange = list(LAYOUT_SHARES)[rng.choice(len(LAYOUT_SHARES), p=list(LAYOUT_SHARES.values()))]
            arrange(layout, min(reach, disparity_range))
            rig, simulated = _rig(rng, disparity_range), False
        if faults and rng.random() < 0.14:
            layout.intruder(disparity_range)
        sample = self._photograph(rng, layout, *rig, simulated)
        for fault, share in camera.FAULT_SHARES.items():
            if faults and rng.random() < share:
                fault(rng, sample)
        return sample

    def _photograph(self, rng: Generator, layout: Layout, baseline: float, offset: float, simulated: bool) -> Sample:
        solids, bank, size = layout.solids, self._bank, (layout.height, layout.width)
        misalignment = 0.0 if simulated else rng.choice([0.12, 0.7], p=[0.78, 0.22])
        roll = rng.normal(0, misalignment / layout.width)
        cy = layout.view.cy + rng.normal(0, misalignment) + roll * layout.width / 2
        views = [layout.view, layout.view._replace(x=baseline, cx=layout.view.cx - offset, cy=cy, roll=roll)]
        light = self._light(rng, layout.view)
        if simulated:
            light = light._replace(pattern_strength=light.pattern_strength * rng.choice([0, 0.3]))
        lights = [light, self._relight(rng, light) if rng.random() < 0.12 and not simulated else light]
        lamp_size = [side // LAMP_SHRINK + 1 if light.shadow else 1 for side in size]
        lamp = cast(solids, bank.masks, light.lamp, *lamp_size)
        rendered = [
            render(solids, bank.masks, bank.pyramids, *pair, lamp, size) for pair in zip(views, lights, strict=True)
        ]

        nearness = [(layout.view.focal / depth).astype(np.float32) for _, depth, _ in rendered]
        disparity, right_disparity = (baseline * view + offset for view in nearness)
        seen = (np.arange(layout.width) >= disparity) & (camera.at_match(right_disparity, disparity) < disparity + 1.2)
        if layout.has_sky:  # or a blank view would read as "certainly far away"
            seen &= nearness[0] > 0.1
        # Indoors, what lies behind other things is often in their shade.
        falloff, typical = rng.uniform(-0.2, 1.2) * (not layout.has_sky and rng.random() < 0.5), nearness[0].mean()
        shades = [cv2.pow((view / typical).clip(0.2, 2), falloff) for view in nearness]
        radiances = [radiance * shade for (radiance, _, _), shade in zip(rendered, shades, strict=True)]
        owner = rendered[0][2]
        seen &= ~_unknowable(layout, radiances[0], owner)
        if not simulated and rng.random() < SHAKEN_SHARE:
            streak = camera.motion_streak(rng)
            radiances = [cv2.filter2D(radiance, -1, streak) for radiance in radiances]
            # A pixel that blends two surfaces has no one disparity.
            seen &= np.abs(cv2.filter2D(disparity, -1, streak) - disparity) < 0.5
        left, right = (camera.simulate if simulated else camera.expose)(rng, radiances)
        return Sample(left, right, disparity, seen, _emphasis(layout, owner))

    def _light(self, rng: Generator, view: View) -> Light:
        lamp = View(rng.normal(0.5, 0.6), rng.normal(-0.3, 0.5), *(value / LAMP_SHRINK for value in view[2:5]))
        kind = rng.random()
        if kind < 0.06:  # an infrared projector
            lamp = lamp._replace(x=rng.uniform(0.2, 0.8), y=0.0)
            pattern = (
                self._bank.pick(rng, textures.dots),
                LAMP_SHRINK * rng.uniform(0.5, 1),
                log_uniform(rng, 0.05, 0.6),
            )
        elif kind < 0.16:  # dappled sunlight
            pattern = (self._bank.pick(rng, textures.clouds), log_uniform(rng, 0.3, 1.5), rng.uniform(0.15, 0.6))
        else:  # uneven light
            pattern = (self._bank.pick(rng, textures.clouds), log_uniform(rng, 0.008, 0.1), rng.uniform(0, 0.4))
        shadow = rng.uniform(0.15, 0.75) if rng.random() < 0.5 else 0.0
        reflection = self._bank.pick(rng, textures.photograph), log_uniform(rng, 60, 700)
        return Light(_direction(rng), rng.uniform(0.25, 1), lamp, shadow, *pattern, *reflection)

    def _relight(self, rng: Generator, light: Light) -> Light:
        """The light changed between the two exposures."""
        return light._replace(
            direction=_direction(rng),
            shadow=light.shadow * rng.random(),
            pattern=self._bank.pick(rng, textures.clouds),
            pattern_scale=log_uniform(rng, 0.01, 0.1),
            pattern_strength=rng.uniform(0, 0.4),
        )


def unseen_scenes(count: int, height: int, width: int, disparity_range: int) -> list[Sample]:
    """Always the same scenes, without camera faults. No run trains on them or on their textures."""
    scenes, rng = SceneGenerator(UNSEEN_SEED, texture_copies=1), np.random.default_rng(UNSEEN_SEED)
    return [scenes(rng, height, width, disparity_range, faults=False) for _ in range(count)]


def _unknowable(layout: Layout, radiance: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """Gaps too narrow to pass for free space; and plain, level things with no end in view, which fit any disparity."""
    unknowable = cv2.morphologyEx(np.isin(owner, layout.watched).view(np.uint8), cv2.MORPH_BLACKHAT, NARROW_GAP) > 0
    for index in layout.endless:
        pixels = owner == index
        steps = np.abs(radiance[:, 2:] - radiance[:, :-2])[pixels[:, 1:-1]]
        if steps.size and np.median(steps) < FAINTEST_TEXTURE * radiance.mean():
            unknowable |= pixels
    return unknowable


def _emphasis(layout: Layout, owner: np.ndarray) -> np.ndarray:
    """Highest on what is fewest rows tall. It reaches a little past the outline, so that swelling does not pay."""
    watched = cv2.morphologyEx(np.isin(owner, layout.watched).astype(np.float32), cv2.MORPH_CLOSE, NARROW_GAP)
    emphasis = watched * (1.25 - cv2.blur(watched, (1, 81))).clip(0.25, 1)
    return (255 * np.maximum(emphasis, 0.4 * cv2.dilate(emphasis, np.ones((7, 7), np.uint8)))).astype(np.uint8)


def _rig(rng: Generator, disparity_range: int) -> tuple[float, float]:
    """A baseline and a disparity offset. Some squeeze the scene against either end of the range."""
    if rng.random() < 0.86:
        return 1.0, 0.0
    baseline = log_uniform(rng, 0.03, 0.6) if rng.random() < 0.85 else 0.0
    if rng.random() < 0.7:
        return baseline, 0.0
    return baseline / 3, (disparity_range - 4) * (1 - baseline / 3 * rng.uniform(0.4, 1))


def _direction(rng: Generator) -> tuple[float, float, float]:
    direction = rng.normal([0, -0.7, -0.7], 0.6)
    x, y, z = direction / np.linalg.norm(direction)
    return x, y, z
