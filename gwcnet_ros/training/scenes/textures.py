"""Tileable surface textures and cut-out masks for procedural scenes."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from skimage import data

SIDE = 256
MIP_LEVELS = 6
STEPS_PER_SIGMA = 24  # textures are stored as int8, so that the renderer stays in cache
MASK_SIDE = 128
# CC0 or public domain; the model card credits each.
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "rocket", "text")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def spectral_noise(rng: Generator, slope: float, side: int = SIDE) -> np.ndarray:
    """Unit-variance noise whose amplitude falls as frequency ** -slope."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) + 1 / side
    field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(side, side))) / frequency**slope)
    return ((field - field.mean()) / field.std()).astype(np.float32)


@cache
def _grey_photograph(name: str) -> np.ndarray:
    image = getattr(data, name)()
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def photograph(rng: Generator) -> np.ndarray:
    image = _grey_photograph(PHOTOGRAPHS[rng.integers(len(PHOTOGRAPHS))])
    size = rng.integers(160, min(image.shape) + 1)
    top, left = (rng.integers(extent - size + 1) for extent in image.shape)
    crop = cv2.resize(image[top : top + size, left : left + size], (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return crop.astype(np.float32) * rng.choice([-1, 1], p=[0.2, 0.8])


def clouds(rng: Generator) -> np.ndarray:
    """Plaster, asphalt and foliage; stretched, wood and brushed metal."""
    field = spectral_noise(rng, rng.uniform(0.6, 1.8))
    if rng.random() < 0.3:
        field = cv2.blur(field, (int(rng.integers(5, 40)), 1))
    return np.tanh(3 * field / field.std()) + 0.3 * field if rng.random() < 0.25 else field


def dead_leaves(rng: Generator) -> np.ndarray:
    image = np.full((SIDE, SIDE), 128, np.uint8)
    angular = rng.random() < 0.5
    for radius in np.sort(2 / np.sqrt(rng.uniform(4e-4, 1, int(log_uniform(rng, 20, 1500)))))[::-1]:
        centre, shade = rng.integers(SIDE, size=2), rng.uniform(10, 245)
        half = (radius * rng.uniform(0.3, 1.7, 2)).astype(int)
        if angular:
            cv2.rectangle(image, (centre - half).tolist(), (centre + half).tolist(), shade, -1)
        else:
            cv2.ellipse(image, centre.tolist(), half.tolist(), rng.uniform(0, 180), 0, 360, shade, -1, cv2.LINE_AA)
    return image + rng.uniform(0, 8) * spectral_noise(rng, 1.0)


def tiles(rng: Generator) -> np.ndarray:
    """Stripes, bricks and windows: patterns that match at more than one disparity."""
    phase = np.arange(SIDE) * 2 * np.pi / SIDE
    across, down = (np.sin(phase * int(log_uniform(rng, 3, 56))) > rng.uniform(-0.3, 0.95) for _ in range(2))
    lines = across[None] | (down[:, None] & (rng.random() < 0.6))
    return lines * rng.choice([-1, 1]) + rng.choice([0.02, 0.05, 0.1, 0.2]) * spectral_noise(rng, 1.2)


def ribs(rng: Generator) -> np.ndarray:
    """Corrugated sheet and slatted panels, with next to nothing that tells one rib from another."""
    wave = np.sin(np.arange(SIDE) * 2 * np.pi / SIDE * int(log_uniform(rng, 6, 40))) + rng.uniform(-0.6, 0.6)
    return np.tanh(log_uniform(rng, 0.5, 10) * wave) + log_uniform(rng, 0.002, 0.06) * spectral_noise(rng, 1.2)


def boards(rng: Generator) -> np.ndarray:
    """A wooden floor: long grain, seams, and a shade for each board."""
    wide, row = int(rng.choice([16, 32, 64, 128])), np.arange(SIDE)[:, None]
    wood = cv2.blur(
        spectral_noise(rng, rng.uniform(0.5, 1.3)), (int(rng.integers(4, 40)), 1), borderType=cv2.BORDER_REFLECT
    )
    shades = rng.normal(0, rng.random(), SIDE // wide)[row // wide]
    return wood / wood.std() + shades - rng.uniform(0, 5) * (row % wide < rng.integers(1, 4))


def marked_wall(rng: Generator) -> np.ndarray:
    """A nearly plain surface with a few seams, labels or road markings."""
    marks = np.full((SIDE, SIDE), 128, np.uint8)
    for _ in range(rng.integers(1, 7)):
        start, end = rng.integers(SIDE, size=(2, 2)).tolist()
        shade, kind = rng.uniform(0, 255), rng.random()
        if kind < 0.25:
            word = "".join(map(chr, rng.integers(48, 123, 8)))
            cv2.putText(marks, word, start, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.3, 1.2), shade, 1, cv2.LINE_AA)
        elif kind < 0.5:
            cv2.rectangle(marks, start, end, shade, int(rng.choice([-1, 1, 3])))
        else:
            cv2.line(
                marks, start, [start[0], end[1]] if kind < 0.8 else end, shade, int(rng.integers(1, 8)), cv2.LINE_AA
            )
    return marks + log_uniform(rng, 0.5, 6) * spectral_noise(rng, rng.uniform(0.7, 2.2))


def grain(rng: Generator) -> np.ndarray:
    return spectral_noise(rng, max(0, rng.uniform(-0.3, 0.5)))


def dots(rng: Generator) -> np.ndarray:
    spots = (rng.random((SIDE, SIDE)) < log_uniform(rng, 0.004, 0.08)).astype(np.float32)
    return cv2.GaussianBlur(spots, (0, 0), rng.uniform(0.3, 1.1))


def _blob(rng: Generator) -> np.ndarray:
    """A rounded outline or, with rougher noise, foliage."""
    radius = np.hypot(*(np.mgrid[:MASK_SIDE, :MASK_SIDE] / (MASK_SIDE / 2) - 1))
    slope, roughness = (2.4, 0.13) if rng.random() < 0.5 else (rng.uniform(1.1, 1.6), 0.3)
    return (0.7 + roughness * spectral_noise(rng, slope, MASK_SIDE) > radius) & (radius < 0.97)


def _polygon(rng: Generator) -> np.ndarray:
    angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 14)))
    corners = 1 + rng.uniform(0.35, 0.97, (len(angles), 1)) * np.c_[np.cos(angles), np.sin(angles)]
    return cv2.fillPoly(_blank_mask(), [(corners * MASK_SIDE / 2).astype(np.int32)], 1)


def _branches(rng: Generator) -> np.ndarray:
    mask, along = _blank_mask(), np.linspace(0, 1, 24)[:, None]
    for _ in range(rng.integers(1, 7)):
        start, bend, end = rng.uniform(5, MASK_SIDE - 5, (3, 2))
        curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        cv2.polylines(mask, [curve.astype(np.int32)], False, 1, int(rng.integers(2, 8)))
    return mask


def _fence(rng: Generator) -> np.ndarray:
    bar, position = rng.integers(3, 10), np.arange(MASK_SIDE)
    return (position[None] % rng.integers(14, 60) < bar) | (position[:, None] % rng.integers(20, 124) < bar)


def _wheel(rng: Generator) -> np.ndarray:
    mask, centre, radius = _blank_mask(), MASK_SIDE // 2, MASK_SIDE // 2 - 12
    cv2.circle(mask, (centre, centre), radius, 1, int(rng.integers(3, 20)))
    for angle in np.linspace(0, 2 * np.pi, rng.integers(0, 12), endpoint=False):
        tip = (int(centre + radius * np.cos(angle)), int(centre + radius * np.sin(angle)))
        cv2.line(mask, (centre, centre), tip, 1, 2)
    return mask


def _blank_mask() -> np.ndarray:
    return np.zeros((MASK_SIDE, MASK_SIDE), np.uint8)


def _pyramid(image: np.ndarray) -> np.ndarray:
    """The image at unit variance and its halvings, flattened one after another."""
    level = ((image - image.mean()) / (image.std() + 1e-6) * STEPS_PER_SIGMA).astype(np.float32)
    levels = []
    for _ in range(MIP_LEVELS):
        levels.append(level.ravel())
        level = cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.concatenate(levels).round().clip(-127, 127).astype(np.int8)


Painter = Callable[[Generator], np.ndarray]
TEXTURE_SHARES: dict[Painter, int] = {
    photograph: 30,
    clouds: 20,
    dead_leaves: 15,
    tiles: 14,
    marked_wall: 16,
    grain: 6,
    dots: 3,
    ribs: 3,
    boards: 4,
}
MASK_SHARES: dict[Painter, int] = {_blob: 40, _polygon: 20, _branches: 20, _fence: 12, _wheel: 8}


class TextureBank:
    """Textures and masks, drawn once and shared by every scene."""

    def __init__(self, seed: int, copies: int = 5) -> None:
        rng = np.random.default_rng(seed)
        self._painters = [painter for painter, share in TEXTURE_SHARES.items() for _ in range(share * copies)]
        self.pyramids = np.stack([_pyramid(painter(rng)) for painter in self._painters])
        masks = [painter(rng) for painter, share in MASK_SHARES.items() for _ in range(share * copies)]
        self.masks = np.stack([cv2.GaussianBlur(mask.astype(np.uint8) * 255, (0, 0), 0.8) for mask in masks])

    def pick(self, rng: Generator, painter: Painter | None = None) -> int:
        """The index of a random texture, or of one by the given painter."""
        if painter is None:
            return int(rng.integers(len(self._painters)))
        return self._painters.index(painter) + int(rng.integers(self._painters.count(painter)))
