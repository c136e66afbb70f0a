"""What a costmap would mark and clear on a drive, against what is there. Lengths are in metres."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.drives import Drive
from gwcnet_ros.faults import METRIC
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.images import with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher
from gwcnet_ros.stereo.pipeline import StereoPipeline

CELL, TOLERANCE, REACH, NEAR = 0.05, 0.15, 2.5, 1.0
MARKED = 0.05, 2.0  # the heights that config/nav2 marks
IN_THE_WAY = 0.06, 0.6
NOISES = 0, 2  # grey levels
LOOKS_AT_A_STILL = 3
WRONG_PIXELS = 2
# Each figure is one count over another, times a factor.
FIGURES = {
    "missed %": ("missed", "obstacles", 100),
    "erased %": ("erased", "obstacles", 100),
    "false": ("false", "frames", 1),
    "near %": ("near", "frames", 100),
    "cleared %": ("cleared", "floor", 100),
    "valid %": ("valid", "labelled", 100),
    "wrong %": ("wrong", "valid", 100),
}


def figures(counts: Counter[str]) -> dict[str, float]:
    return {name: factor * counts[part] / max(counts[whole], 1) for name, (part, whole, factor) in FIGURES.items()}


def count_drive(matcher: StereoMatcher, drive: Drive) -> Iterator[Counter[str]]:
    """For each pair, the counts over all NOISES."""
    pipelines: dict[int, StereoPipeline] = {}
    for index, pair in enumerate(drive.pairs):
        left, right, truth = pair.read()
        if truth.shape != (drive.camera.height, drive.camera.width):
            raise InputError(f"{pair.left} does not have the size that its drive's calibration gives.")
        world, counts = World(drive, drive.poses[index], truth), Counter[str]()
        for noise in NOISES:
            if not (drive.rate and noise in pipelines):
                pipelines[noise] = StereoPipeline(matcher)
            for look in range(1 if drive.rate else LOOKS_AT_A_STILL):
                rng = np.random.default_rng([index, look])
                first, second = (_filmed(rng, view, noise, look) for view in (left, right))
                frame = pipelines[noise](first, second, drive.rig, index / drive.rate if drive.rate else None)
                marks, ends = _clouds(frame)
            counts.update(world.count_cells(marks, ends) | world.count_pixels(frame))
        yield counts


class World:
    """The truth about one frame."""

    def __init__(self, drive: Drive, pose: np.ndarray, truth: np.ndarray) -> None:
        self._camera, self._pose, self._truth = drive.camera, pose, truth
        points = drive.points(truth)
        self._depth, away = points[..., 2], np.linalg.norm(points, axis=2)
        placed = self._placed(points)
        height, columns = placed[..., 2], np.arange(truth.shape[1])
        in_both_views = (truth <= columns) & (away < REACH - 0.1)
        self._solid = _cells(placed[_within(height, 0.03, MARKED[1] + 0.1) & (away < REACH + 0.5)])
        ahead = np.where(in_both_views & _within(height, *IN_THE_WAY), self._depth, np.inf)
        first = ahead.argmin(axis=0), columns
        self._obstacles = _cells(placed[first][np.isfinite(ahead[first])])
        floor = _cells(placed[in_both_views & (np.abs(height) < 0.015)][::7])
        self._floor = _away_from(floor, self._solid, 2 * TOLERANCE)

    def count_cells(self, marks: np.ndarray, ends: np.ndarray) -> dict[str, int]:
        origin, placed = self._pose[:2, 3], self._placed(marks)
        is_marked = _within(placed[:, 2], *MARKED)
        missed = _away_from(self._obstacles, placed[is_marked, :2], TOLERANCE)
        false = _away_from(_cells(placed[is_marked & self._is_in_the_open(marks)]), self._solid, TOLERANCE)
        rays = self._placed(ends)[:, :2] - origin
        return {
            "frames": 1,
            "obstacles": len(self._obstacles),
            "missed": len(missed),
            "erased": _count_crossed(missed - origin, rays),
            "false": len(false),
            "near": int((np.linalg.norm(false - origin, axis=1) < NEAR).any()),
            "floor": len(self._floor),
            "cleared": _count_crossed(self._floor - origin, rays),
        }

    def count_pixels(self, frame: StereoFrame) -> dict[str, int]:
        labelled = self._truth > 0
        valid = labelled & (False if frame.withholds("obstacles") else ~np.isnan(frame.depth))
        wrong = np.abs(frame.match.disparity - self._truth)[valid] > WRONG_PIXELS
        return {"labelled": int(labelled.sum()), "valid": int(valid.sum()), "wrong": int(wrong.sum())}

    def _is_in_the_open(self, marks: np.ndarray) -> np.ndarray:
        camera = self._camera
        pixels = marks[:, :2] / marks[:, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)
        x, y = pixels.round().astype(int).clip(0, (camera.width - 1, camera.height - 1)).T
        return np.asarray((marks[:, 2] < self._depth[y, x]) & (np.linalg.norm(marks, axis=1) < REACH))

    def _placed(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points @ self._pose[:, :3].T + self._pose[:, 3])


def _filmed(rng: np.random.Generator, view: np.ndarray, noise: int, look: int) -> np.ndarray:
    view = with_channels(view, 1)
    view = (view + noise * rng.standard_normal(view.shape, np.float32)).round().clip(0, 255).astype(np.uint8)
    view[0, look] = ~view[0, look]  # or a still without noise would be a frozen camera
    return view


def _clouds(frame: StereoFrame) -> tuple[np.ndarray, np.ndarray]:
    if any(map(frame.withholds, METRIC)):
        return np.zeros((0, 3)), np.zeros((0, 3))
    return frame.obstacles, frame.clearing


def _within(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return (values > low) & (values < high)


def _cells(points: np.ndarray) -> np.ndarray:
    """The centres of the cells that hold a point."""
    cells = np.unique(np.ascontiguousarray(np.floor(points[:, :2] / CELL), np.float64).view(np.complex128))
    return (cells.view(np.float64).reshape(-1, 2) + 0.5) * CELL


def _away_from(cells: np.ndarray, others: np.ndarray, distance: float) -> np.ndarray:
    squares = sum(np.subtract.outer(cells[:, axis], others[:, axis]) ** 2 for axis in (0, 1))
    return np.asarray(cells[np.sqrt(np.min(squares, axis=1, initial=np.inf)) > distance])


def _count_crossed(cells: np.ndarray, rays: np.ndarray) -> int:
    lengths = np.linalg.norm(rays, axis=1)
    x, y = rays.T / lengths
    along, across = cells @ np.array([x, y]), cells @ np.array([y, -x])
    return int(((along > 0) & (along < lengths) & (np.abs(across) < CELL / 2)).any(axis=1).sum())
