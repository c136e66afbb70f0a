"""From pairs that show a board to camera files, a picture and a verdict."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gwcnet_ros.atomic import check_unused, drafting_folder
from gwcnet_ros.errors import InputError
from gwcnet_ros.offline.calibration.boards import Checkerboard
from gwcnet_ros.offline.calibration.solver import MIN_VIEWS, BoardView, Solution, solve, undistort
from gwcnet_ros.offline.image_pairs import NamedPair
from gwcnet_ros.offline.prefetch import ahead
from gwcnet_ros.rig.calibration import square
from gwcnet_ros.rig.formats.ros import camera_files
from gwcnet_ros.rig.geometry import Direction, RectifiedRig
from gwcnet_ros.rig.lens import Size
from gwcnet_ros.rig.rectification import readings
from gwcnet_ros.rig.rectifier import Rectifier
from gwcnet_ros.stereo.files import write_image
from gwcnet_ros.stereo.images import checked_pair, with_channels

MAX_VIEWS = 40
ALIKE = 0.02  # views whose outlines are within this share of the width count as one
MIN_TILT = 15  # degrees between two boards, without which focal length and distance cannot be told apart
GOOD_ROWS, USABLE_ROWS, USABLE_ERROR = 0.3, 0.8, 2.0  # pixels
PARTS = [
    f"{row} {column}".replace("middle middle", "middle")
    for row in ("top", "middle", "bottom")
    for column in ("left", "middle", "right")
]
MORE_VIEWS = "Show the whole board to both cameras, near and far, all over the image, and tilted each way."


@dataclass(frozen=True)
class Verdict:
    rig: RectifiedRig
    pairs: int
    distinct: int  # views of the board
    solution: Solution
    rows: float  # the mean distance between the rectified rows of a corner
    uncovered: dict[str, list[str]]  # parts of each camera's image

    def __str__(self) -> str:
        lens = self.solution.cameras[0].lens
        used = len(self.solution.views)
        lines = [
            f"Used {used} views of {self.pairs} pairs; {self.distinct - used} more were dropped, as they fit badly.",
            f"Lens: {'fisheye' if lens.is_fisheye else 'pinhole'}, focal length {lens.camera.fx:.1f} px. "
            f"Baseline: {self.rig.baseline:.5f} m; check it with a ruler.",
            f"Rectified rows differ by {self.rows:.2f} px, and corners fit within {self.solution.error:.2f} px.",
        ]
        if self.rig.direction is not Direction.RIGHT:
            where = {Direction.LEFT: "to the left of", Direction.DOWN: "below", Direction.UP: "above"}[
                self.rig.direction
            ]
            lines.append(f"The second camera is {where} the first. That works; keep the inputs in this order.")
        gaps = [f"the {side} image's {', '.join(parts)}" for side, parts in self.uncovered.items() if parts]
        if gaps:
            lines.append(f"The board never covered {'; or '.join(gaps)}. Depth there may be wrong: add such views.")
        good = self.rows <= GOOD_ROWS and not gaps
        advice = (
            "" if self.rows <= GOOD_ROWS else " For better rows, use a flat board, hold it still and light it well."
        )
        return "\n".join([*lines, f"Verdict: {'good' if good else 'usable'}.{advice}"])


def calibrate(
    pairs: Iterable[NamedPair], board: Checkerboard, lens: str, folder: Path, advance: Callable[[], object]
) -> Verdict:
    """The folder appears whole or not at all."""
    check_unused(folder)
    collection = _Collection(board)
    for pair in ahead(iter(pairs)):
        collection.add(pair)
        advance()
    views = collection.checked_views()
    assert collection.example is not None
    solution = solve(views, board, collection.sizes, lens)
    tilt = np.degrees(np.arccos(np.abs(solution.normals @ solution.normals.T).min().clip(0, 1)))
    if len(solution.views) < MIN_VIEWS or tilt < MIN_TILT:
        raise InputError(
            f"The {len(solution.views)} usable views are too few or too alike: the board's tilt differs by "
            f"{tilt:.0f} degrees at most. {MORE_VIEWS}"
        )
    rig = readings(*solution.cameras, 0.0, raw=True)[0]
    rows = _row_error(solution, rig)
    if not (rows <= USABLE_ROWS and solution.error <= USABLE_ERROR):
        raise InputError(
            f"No calibration is written: rows would differ by {rows:.1f} px, and corners miss by {solution.error:.1f}. "
            "Check that the board is flat and still, and that both cameras expose together."
        )
    with drafting_folder(folder) as draft:
        draft.mkdir()
        for name, content in camera_files(rig).items():
            (draft / name).write_bytes(content)
        write_image(draft / "rectified.png", _picture(rig, collection.example))
    uncovered = {
        side: _uncovered([getattr(view, side).pixels for view in solution.views], size)
        for side, size in zip(("left", "right"), collection.sizes, strict=True)
    }
    return Verdict(rig, collection.pairs, len(views), solution, rows, uncovered)


class _Collection:
    """Keeps the most varied views, and only their corners, so a recording may be of any length."""

    def __init__(self, board: Checkerboard) -> None:
        self.pairs = self._with_board = 0
        self.example: tuple[np.ndarray, np.ndarray] | None = None
        self.sizes: tuple[Size, Size] = (0, 0), (0, 0)
        self._board = board
        self._views: list[BoardView] = []
        self._looked_at: np.ndarray | None = None
        self._hint = ""

    def add(self, pair: NamedPair) -> None:
        self.pairs += 1
        try:
            left, right = (with_channels(view, 1) for view in checked_pair(*pair.images(), same_size=False))
        except InputError as error:
            self._hint = self._hint or f" {error}"
            return
        sizes = (left.shape[1], left.shape[0]), (right.shape[1], right.shape[0])
        if self.example and sizes != self.sizes:
            raise InputError(f"{pair.name} has another size than the pairs before it. Use one resolution.")
        if self._is_as_before(left):
            return
        in_left = self._board.find(left)
        in_right = in_left and self._board.find(right)
        if not (in_left and in_right):
            if not (self._hint or self._views or in_left) and self.pairs < 50 and (size := self._board.size_in(left)):
                self._hint = f" {pair.name} shows a board of {size[0]}x{size[1]} inner corners; check --board."
            return
        self._with_board += 1
        self.sizes, self.example = sizes, self.example or (left, right)
        self._views.append(BoardView(pair.name, in_left, in_right))
        outlines = np.array([_outline(view.left.pixels) for view in self._views]) / sizes[0][0]
        gaps = np.abs(outlines[:, None] - outlines).max(axis=2) + np.triu(np.full((len(outlines),) * 2, np.inf))
        if gaps.min() < ALIKE or len(self._views) > MAX_VIEWS:
            del self._views[int(gaps.min(axis=1).argmin())]

    def checked_views(self) -> list[BoardView]:
        if len(self._views) < MIN_VIEWS:
            raise InputError(
                f"Too few views: {self.pairs} pairs give {len(self._views)} that differ and have the board in both "
                f"images, and {MIN_VIEWS} are needed. {MORE_VIEWS}{self._hint}"
            )
        return self._views

    def _is_as_before(self, left: np.ndarray) -> bool:
        """Searching is slow, and a video's frames are much alike."""
        thumbnail = cv2.resize(left, (64, 48), interpolation=cv2.INTER_AREA)
        if self._looked_at is not None and (cv2.absdiff(thumbnail, self._looked_at) > 20).mean() < 0.005:
            return True
        self._looked_at = thumbnail
        return False


def _outline(pixels: np.ndarray) -> np.ndarray:
    """How far the corners reach in eight directions."""
    angles = np.arange(8) * np.pi / 4
    return np.asarray((pixels @ [np.cos(angles), np.sin(angles)]).max(axis=0))


def _row_error(solution: Solution, rig: RectifiedRig) -> float:
    rows = []
    for side, source in zip(("left", "right"), rig.sources, strict=True):
        flat = undistort(source.lens, np.concatenate([getattr(view, side).pixels for view in solution.views]))
        rays = np.c_[flat, np.ones(len(flat))] @ (rig.direction.matrix @ square(source.rotation)).T
        rows.append(rig.matched.fy * rays[:, 1] / rays[:, 2])
    in_view = np.abs(rows[0] + rig.matched.cy - rig.matched.height / 2) < rig.matched.height / 2
    return float(np.abs(rows[0] - rows[1])[in_view].mean())


def _uncovered(corners: list[np.ndarray], size: Size) -> list[str]:
    x, y = (np.concatenate(corners) / size).T
    # The outer parts count as covered only by corners in their outer quarter.
    counts = np.histogram2d(y, x, [[0, 0.27, 0.73, 1]] * 2)[0].ravel()
    return [part for part, count in zip(PARTS, counts, strict=True) if count < 3]


def _picture(rig: RectifiedRig, pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Both rectified views, with lines along which each thing should stay."""
    views = [Rectifier(source)(view) for source, view in zip(rig.sources, pair, strict=True)]
    picture = with_channels(np.concatenate(views, 1 - rig.direction.axis), 3)
    picture.swapaxes(0, rig.direction.axis)[:: rig.matched.height // 16] = (0, 255, 0)
    return picture
