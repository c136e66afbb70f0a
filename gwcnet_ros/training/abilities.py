"""What a robot relies on, and training on a few scenes can make a model forget."""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gwcnet_ros.errors import ModelError
from gwcnet_ros.network.checkpoints import load_checkpoint
from gwcnet_ros.runtime.selftest import noise_texture
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.training.scenes import unseen_scenes

HEIGHT, WIDTH, RANGE = 192, 384, 64
FAR, NEAR = 12, 36  # disparities
GREYS = 30, 200
SCENE_COUNT = 24
MARGIN = 1.3  # a weakness that the model had may grow by this factor


class Ability(NamedTuple):
    failure: str
    measure: Callable[[StereoMatcher], float]
    allowed: float


def check_abilities(before: str, after: str) -> None:
    """Raises ModelError if the second model has lost what the first could do."""
    if not load_checkpoint(Path(after)).network.any_range:  # the paper's networks never learnt these
        return
    old, new = (StereoMatcher(model, "torch", RANGE, precision="fp32") for model in (before, after))
    losses = []
    for failure, measure, allowed in ABILITIES:
        if (now := measure(new)) > allowed and now > MARGIN * (was := measure(old)):
            losses.append(f"{now:.0%} {failure} ({was:.0%} before)")
    if losses:
        raise ModelError(
            f"The trained model is not safe to steer by: {'; '.join(losses)}. It was not exported. Train again with "
            "another --out, and with a higher `procedural_share` or a lower `learning_rate` in --set."
        )


def _texture(seed: int) -> np.ndarray:
    return noise_texture(np.random.default_rng(seed), HEIGHT, WIDTH + FAR).clip(0, 255).astype(np.uint8)


def _before_a_wall(rows: slice, start: int, width: int, grey: int) -> tuple[np.ndarray, np.ndarray]:
    wall = _texture(start + grey)
    left, right = wall[:, :WIDTH].copy(), wall[:, FAR:].copy()
    left[rows, start : start + width] = right[rows, max(start - NEAR, 0) : start - NEAR + width] = grey
    return left, right


def _missed_poles(matcher: StereoMatcher) -> float:
    rows, found = np.s_[30:160], []
    for start, grey in product((100, 181, 262, 323), GREYS):
        result = matcher(*_before_a_wall(rows, start, 8, grey))
        found.append((result.valid & (np.abs(result.disparity - NEAR) <= 2))[rows, start : start + 8].any(axis=1))
    return 1 - float(np.mean(found))


def _open_rails(matcher: StereoMatcher) -> float:
    seen_through = []
    for tall, grey, (start, width) in product((14, 31), GREYS, ((80, 250), (0, 2 * WIDTH))):
        rows = np.s_[80 : 80 + tall]
        result = matcher(*_before_a_wall(rows, start, width, grey))
        seen_through.append((result.valid & (result.disparity < 0.8 * NEAR))[rows, start : start + width].mean())
    return float(np.mean(seen_through))


def _valid_when_blind(matcher: StereoMatcher) -> float:
    rng, scene = np.random.default_rng(0), _texture(0)
    dark, blank, other_blank = (rng.normal(grey, 2, scene.shape).clip(0).astype(np.uint8) for grey in (8, 128, 128))
    pairs = (scene, _texture(1)), (scene, dark), (dark, scene), (blank, other_blank)
    return max(float(matcher(*pair).valid.mean()) for pair in pairs)


def _wrong_when_confident(matcher: StereoMatcher) -> float:
    wrong = []
    for scene in unseen_scenes(SCENE_COUNT, HEIGHT, WIDTH, RANGE):
        result = matcher(scene.left, scene.right)
        wrong.append((np.abs(result.disparity - scene.disparity) > 2)[np.abs(result.confidence - 0.9) <= 0.05])
    return float(sum(map(np.sum, wrong)) / max(sum(map(len, wrong)), 1))


ABILITIES = (
    Ability("of a pole's rows are missed", _missed_poles, 0.25),
    Ability("of a plain rail reads as free space", _open_rails, 0.05),
    Ability("of a blind view is valid", _valid_when_blind, 0.02),
    Ability("of the pixels with a confidence of 0.9 are wrong", _wrong_when_confident, 0.15),
)
