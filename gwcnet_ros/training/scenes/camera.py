"""What real cameras do to a pair of images, from mild mismatch to outright failure."""

import cv2
import numpy as np
from numpy.random import Generator

from gwcnet_ros.training.samples import UNMATCHABLE, Sample
from gwcnet_ros.training.scenes.textures import log_uniform


def expose(rng: Generator, radiances: list[np.ndarray]) -> list[np.ndarray]:
    """uint8 images, with exposure, blur, noise and compression that partly differ between the views."""
    gain = log_uniform(rng, 0.6, 2) * (0.38 / (radiances[0].mean() + 1e-3)) ** 0.7
    gamma, blur = log_uniform(rng, 0.5, 1.15), log_uniform(rng, 0.25, 0.95)
    mismatch, noise = log_uniform(rng, 0.003, 0.22), 0.15 * 27 ** rng.random() ** 1.4
    full_scale = 255 * (log_uniform(rng, 0.07, 0.5) if rng.random() < 0.12 else 1)
    noise = max(noise, rng.uniform(0, 3)) if full_scale < 255 else noise
    sharpening = rng.uniform(0.3, 1.2) if rng.random() < 0.25 else 0
    noise_blur = rng.uniform(0.4, 0.8) if rng.random() < 0.4 else 0  # demosaicing and rectifying both smooth noise
    quality = int(rng.integers(55, 96)) if rng.random() < 0.15 else None
    unevenness, images = log_uniform(rng, 0.002, 0.06), []
    for radiance in radiances:
        image = cv2.GaussianBlur(radiance, (0, 0), blur * log_uniform(rng, 0.85, 1.2))
        image *= gain * np.exp(rng.normal(0, mismatch)) * _uneven_gain(rng, image.shape, unevenness)
        image = cv2.pow(image.clip(1e-4, 1.3), gamma * np.exp(rng.normal(0, mismatch / 2))) * full_scale
        speckle = rng.standard_normal(image.shape, np.float32)
        image += noise * (cv2.GaussianBlur(speckle, (0, 0), noise_blur) * 1.5 if noise_blur else speckle)
        if sharpening:
            image += sharpening * (image - cv2.GaussianBlur(image, (0, 0), 1.2))
        image = image.round().clip(0, 255).astype(np.uint8)
        if quality:
            image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0)
        images.append(image)
    return images


def simulate(rng: Generator, radiances: list[np.ndarray]) -> list[np.ndarray]:
    """uint8 images as a simulator gives them: sharp and alike, with white noise or none."""
    gain = log_uniform(rng, 0.7, 1.7) * (0.4 / (radiances[0].mean() + 1e-3)) ** 0.7
    gamma, noise = log_uniform(rng, 0.45, 1), rng.choice([0, rng.uniform(0, 3)])
    images = (255 * cv2.pow((gain * radiance).clip(1e-6, 1), gamma) for radiance in radiances)
    noisy = (image + noise * rng.standard_normal(image.shape, np.float32) for image in images)
    return [image.round().clip(0, 255).astype(np.uint8) for image in noisy]


def motion_streak(rng: Generator) -> np.ndarray:
    """A kernel of motion blur, mostly from turning on the spot."""
    angle = rng.normal(0, 0.1) if rng.random() < 0.65 else rng.uniform(0, np.pi)
    reach = np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(3, 16)
    streak = np.zeros((35, 35), np.uint8)
    start, end = (np.round(16 * (17 + sign * reach)).astype(int).tolist() for sign in (-1, 1))
    cv2.line(streak, start, end, 255, 1, cv2.LINE_AA, shift=4)
    return streak / np.float32(streak.sum())


def _uneven_gain(rng: Generator, shape: tuple[int, ...], strength: float) -> np.ndarray:
    """Vignetting and sheen differ between the views, so that a slow gradient is no safe match."""
    coarse = np.exp(rng.normal(0, strength, (3, 4))).astype(np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def black_border(rng: Generator, sample: Sample) -> None:
    """What rectification leaves."""
    rows, columns = np.indices(sample.left.shape) / np.reshape(sample.left.shape, (2, 1, 1))
    inward, along = (rows, columns) if rng.random() < 0.5 else (columns, rows)
    inward = inward if rng.random() < 0.5 else 1 - inward
    border = inward < rng.uniform(0.03, 0.35) + rng.choice([0, 0.5]) * (along - rng.random()) ** 2
    sample.left[border] = 0
    _lose(sample, border)
    sample.right[border] = 0
    _hide_in_right(sample, border)


def glare(rng: Generator, sample: Sample) -> None:
    """A light or a smear in one view only."""
    height, width = sample.left.shape
    centre, half = (rng.random(2) * [width, height]).astype(int), rng.integers(8, 48, 2)
    spot = np.zeros((height, width), np.uint8)
    if rng.random() < 0.4:
        cv2.rectangle(spot, (centre - half).tolist(), (centre + half).tolist(), 1, -1)
    else:
        cv2.ellipse(spot, centre.tolist(), half.tolist(), rng.uniform(0, 180), 0, 360, 1, -1)
    cover = cv2.GaussianBlur(spot.astype(np.float32), (0, 0), 0.2 * 20 ** rng.random() ** 2)
    image = sample.left if rng.random() < 0.6 else sample.right
    image[:] = image + cover * ((255.0 if rng.random() < 0.75 else rng.uniform(0, 255)) - image)
    if image is sample.left:
        sample.seen[cover > 0.7] = False
    else:
        _hide_in_right(sample, cover > 0.7)


def blind(rng: Generator, sample: Sample) -> None:
    """A covered lens, a blank view, pure noise or unrelated images: nothing to match."""
    kind = rng.integers(5)
    level, noise = rng.choice([0, rng.uniform(0, 255)]), rng.choice([0, log_uniform(rng, 0.5, 4), rng.uniform(4, 70)])
    for image in ([sample.left], [sample.right], [sample.left, sample.right], [], [])[kind]:
        image[:] = rng.normal(level, noise, image.shape).clip(0, 255)
    if kind >= 3:
        sample.right[:] = np.roll(sample.right[::-1, ::-1], rng.integers(len(sample.right)), axis=0)
    _lose(sample, np.ones_like(sample.seen))


def blank_wall(rng: Generator, sample: Sample) -> None:
    """Only sensor noise, which matches here and there by chance."""
    sample.left[:], sample.right[:] = expose(rng, [np.full(sample.left.shape, 0.4, np.float32)] * 2)
    _lose(sample, np.ones_like(sample.seen))


def swap(rng: Generator, sample: Sample) -> None:
    """Exchanged cables. Only what is very far away still matches."""
    sample.left[:], sample.right[:] = sample.right.copy(), sample.left.copy()
    _lose(sample, sample.disparity > 1)


def stripes(rng: Generator, sample: Sample) -> None:
    """A pattern that matches equally well at every period."""
    height, width = sample.left.shape
    period, sharpness, amplitude = log_uniform(rng, 5, 56), log_uniform(rng, 0.7, 60), log_uniform(rng, 0.03, 0.4)
    period = round(period) if rng.random() < 0.5 else period
    phase = np.arange(width) + rng.choice([0, 0.5]) * rng.normal() * np.arange(height)[:, None]
    waves = [
        np.sin((phase + shift) * 2 * np.pi / period)
        for shift in (0, rng.integers(int(10 * period)) / rng.choice([1, 10]))
    ]
    views = [(0.45 + amplitude * np.tanh(sharpness * wave)).astype(np.float32) for wave in waves]
    # A simulator's camera adds nothing.
    sample.left[:], sample.right[:] = expose(rng, views) if rng.random() < 0.6 else [255 * view for view in views]
    _lose(sample, np.ones_like(sample.seen))


def _lose(sample: Sample, where: np.ndarray) -> None:
    sample.disparity[where], sample.seen[where] = UNMATCHABLE, False


def _hide_in_right(sample: Sample, where: np.ndarray) -> None:
    sample.seen[at_match(where, sample.disparity)] = False


def at_match(right_map: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """For each left pixel, the right map's value where that pixel appears."""
    width = disparity.shape[1]
    return np.take_along_axis(right_map, (np.arange(width) - disparity).round().astype(int).clip(0, width - 1), 1)


FAULT_SHARES = {black_border: 0.06, glare: 0.14, blind: 0.02, blank_wall: 0.012, swap: 0.008, stripes: 0.025}
