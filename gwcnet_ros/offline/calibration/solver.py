"""Two lenses and their pose, from the corners of a board."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.offline.calibration.boards import MIN_CORNERS, Checkerboard, Corners
from gwcnet_ros.rig.calibration import Calibration, camera_from, floats
from gwcnet_ros.rig.formats.base import ORIGIN, pose_from
from gwcnet_ros.rig.lens import Lens, Size

MIN_VIEWS = 8
# A view is dropped if its error is this many times the median, and over this many pixels.
OUTLIER_FACTOR, OUTLIER_PIXELS = 2.5, 0.3
# The fisheye model is taken if its error is under this share of the pinhole's; more tools know the latter.
FISHEYE_ADVANTAGE = 0.93
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-8)
_FISHEYE_FLAGS = cv2.fisheye if hasattr(cv2.fisheye, "CALIB_FIX_SKEW") else cv2  # OpenCV 5 moved them


class BoardView(NamedTuple):
    name: str
    left: Corners
    right: Corners


class Solution(NamedTuple):
    cameras: tuple[Calibration, Calibration]
    views: list[BoardView]  # those that were used, with the corners that both cameras saw
    errors: np.ndarray  # of each view, in pixels
    normals: np.ndarray  # of the board in each view

    @property
    def error(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))


def solve(views: list[BoardView], board: Checkerboard, sizes: tuple[Size, Size], lens: str) -> Solution:
    """`lens` is pinhole, fisheye or auto."""
    solutions = {}
    for kind in ("pinhole", "fisheye") if lens == "auto" else (lens,):
        try:
            solutions[kind] = _without_outliers(views, board, sizes, kind == "fisheye")
        except (cv2.error, np.linalg.LinAlgError):
            continue
    if not solutions:
        raise InputError(
            "No lens fits these views. Take more, with the board flat, sharp and tilted in different ways."
        )
    # Dropping views lowers the error too, so that counts against a model.
    costs = {
        kind: each.error / len(each.views) / (FISHEYE_ADVANTAGE if kind == "fisheye" else 1)
        for kind, each in solutions.items()
    }
    return solutions[min(costs, key=costs.__getitem__)]


def undistort(lens: Lens, pixels: np.ndarray) -> np.ndarray:
    """Nx2, in focal lengths."""
    points, k, d = pixels.reshape(-1, 1, 2).astype(np.float64), lens.camera.matrix[:, :3], np.array(lens.distortion)
    flat = (cv2.fisheye if lens.is_fisheye else cv2).undistortPoints(points, k, d).reshape(-1, 2)
    # OpenCV stops early, which leaves tenths of a pixel in the corners of wide lenses.
    for _ in range(0 if lens.is_fisheye else 20):
        flat += np.nan_to_num(pixels - np.transpose(lens.project(np.c_[flat, np.ones(len(flat))]))) / k[0, 0]
    return np.asarray(flat)


def _without_outliers(views: list[BoardView], board: Checkerboard, sizes: tuple[Size, Size], fisheye: bool) -> Solution:
    for _ in range(4):
        solution = _fit(views, board, sizes, fisheye)
        limit = max(OUTLIER_FACTOR * np.median(solution.errors), OUTLIER_PIXELS, solution.errors.max() / 3)
        kept = [view for view, error in zip(solution.views, solution.errors, strict=True) if error <= limit]
        if len(kept) == len(views) or len(kept) < MIN_VIEWS:
            break
        names = {view.name for view in kept}
        views = [view for view in views if view.name in names]
    return solution


def _fit(views: list[BoardView], board: Checkerboard, sizes: tuple[Size, Size], fisheye: bool) -> Solution:
    fit_lens = _fit_fisheye if fisheye else _fit_pinhole
    lenses = [fit_lens([view[side] for view in views], board, size) for side, size in zip((1, 2), sizes, strict=True)]  # type: ignore[misc]
    views = _numbered_alike(views, board, lenses)
    points = [board.points[view.left.ids] for view in views]
    pixels = [[view.left.pixels for view in views], [view.right.pixels for view in views]]
    matrices = [part for lens in lenses for part in (lens.camera.matrix[:, :3].copy(), np.array(lens.distortion))]
    flags = cv2.CALIB_USE_INTRINSIC_GUESS
    if fisheye:  # its own stereo calibration needs whole boards, so the pose is found from straightened corners
        focal = lenses[0].camera.fx
        pixels = [
            [(focal * undistort(lens, each)).astype(np.float32) for each in side]
            for lens, side in zip(lenses, pixels, strict=True)
        ]
        matrices, flags = [np.diag([focal, focal, 1]), np.zeros(5)] * 2, cv2.CALIB_FIX_INTRINSIC
    _, *found, rotation, shift, _, _ = cv2.stereoCalibrate(
        points, *pixels, *matrices, sizes[0], flags=flags, criteria=_STOP
    )
    if not fisheye:
        lenses = [
            Lens(camera_from(k, size), "plumb_bob", floats(d))
            for k, d, size in zip(found[::2], found[1::2], sizes, strict=True)
        ]
    pose = pose_from(rotation, shift)
    errors, normals = zip(*(_judge(view, board, lenses, pose) for view in views), strict=True)
    cameras = Calibration(lenses[0], ORIGIN), Calibration(lenses[1], floats(pose))
    return Solution(cameras, views, np.array(errors), np.array(normals))


def _fit_pinhole(found: list[Corners], board: Checkerboard, size: Size) -> Lens:
    points, pixels = [board.points[each.ids] for each in found], [each.pixels for each in found]
    _, k, d, *_ = cv2.calibrateCamera(points, pixels, size, None, None, criteria=_STOP)
    return Lens(camera_from(k, size), "plumb_bob", floats(d))


def _fit_fisheye(found: list[Corners], board: Checkerboard, size: Size) -> Lens:
    """OpenCV's converges only from near the answer, so it starts from several."""
    points = [board.points[None, each.ids].astype(np.float64) for each in found]
    pixels = [each.pixels[None].astype(np.float64) for each in found]
    flags = (
        _FISHEYE_FLAGS.CALIB_USE_INTRINSIC_GUESS
        | _FISHEYE_FLAGS.CALIB_RECOMPUTE_EXTRINSIC
        | _FISHEYE_FLAGS.CALIB_FIX_SKEW
    )
    fits: list[Any] = []
    for focal in np.array([0.25, 0.35, 0.5, 0.8]) * size[0]:
        guess = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
        try:
            fits.append(cv2.fisheye.calibrate(points, pixels, size, guess, np.zeros(4), flags=flags, criteria=_STOP))
        except cv2.error:
            continue
    fits = [fit for fit in fits if np.isfinite(fit[0]) and fit[1][0, 0] > 0]
    if not fits:
        raise np.linalg.LinAlgError
    _, k, d, *_ = min(fits, key=lambda fit: fit[0])
    return Lens(camera_from(k, size), "equidistant", floats(d))


def _board_pose(board: Checkerboard, lens: Lens, ids: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    _, turn, shift = cv2.solvePnP(board.points[ids].astype(np.float64), undistort(lens, pixels), np.eye(3), None)
    return pose_from(cv2.Rodrigues(turn)[0], shift)


def _numbered_alike(views: list[BoardView], board: Checkerboard, lenses: list[Lens]) -> list[BoardView]:
    """Of the ways to number the right view's corners, only the true one turns the cameras alike in every view."""
    numberings = [board.numberings(view.right.ids) for view in views]
    turns = np.array(
        [
            [
                _board_pose(board, lenses[1], ids, view.right.pixels)[:3, :3]
                @ _board_pose(board, lenses[0], *view.left)[:3, :3].T
                for ids in ways
            ]
            for view, ways in zip(views, numberings, strict=True)
        ]
    )
    gaps = np.linalg.norm(turns.reshape(-1, 1, 1, 9) - turns.reshape(len(views), -1, 9), axis=3)
    choices = gaps[gaps.min(axis=2).clip(max=0.3).sum(axis=1).argmin()].argmin(axis=1)
    alike = []
    for view, ways, choice in zip(views, numberings, choices, strict=True):
        ids, in_left, in_right = np.intersect1d(view.left.ids, ways[choice], return_indices=True)
        if len(ids) >= MIN_CORNERS:
            alike.append(
                BoardView(view.name, Corners(ids, view.left.pixels[in_left]), Corners(ids, view.right.pixels[in_right]))
            )
    return alike


def _judge(view: BoardView, board: Checkerboard, lenses: list[Lens], between: np.ndarray) -> tuple[float, np.ndarray]:
    """The error of one placing of the board that serves both cameras, and the board's normal."""
    points = np.c_[board.points[view.left.ids], np.ones(len(view.left.ids))]
    places = (
        _board_pose(board, lenses[0], *view.left),
        np.linalg.inv(between) @ _board_pose(board, lenses[1], *view.right),
    )
    in_left = points @ (places[0] + places[1]).T / 2
    misses = [
        np.transpose(lens.project(seen[:, :3])) - corners.pixels
        for lens, seen, corners in zip(lenses, (in_left, in_left @ between.T), (view.left, view.right), strict=True)
    ]
    return float(np.sqrt(2 * np.mean(np.nan_to_num(misses, nan=100) ** 2))), places[0][:3, 2]
