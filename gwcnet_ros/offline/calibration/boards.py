"""Finds the corners of a checkerboard or a ChArUco board."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from gwcnet_ros.errors import SettingError

SEARCH_WIDTH = 960
MIN_CORNERS = 12
DICTIONARIES = ("4X4_1000", "5X5_1000", "6X6_1000", "7X7_1000", "ARUCO_ORIGINAL", "APRILTAG_36h11")


class Corners(NamedTuple):
    ids: np.ndarray  # row by row, of the board's inner corners
    pixels: np.ndarray  # Nx2


@dataclass
class Checkerboard:
    """`columns` and `rows` count the inner corners."""

    columns: int
    rows: int
    square: float

    @property
    def points(self) -> np.ndarray:
        rows, columns = np.divmod(np.arange(self.columns * self.rows), self.columns)
        return (self.square * np.c_[columns, rows, 0 * rows]).astype(np.float32)

    def numberings(self, ids: np.ndarray) -> list[np.ndarray]:
        """The board looks the same the other way up and, if it is square, on its side."""
        grid = np.arange(self.columns * self.rows).reshape(self.rows, self.columns)
        return [np.rot90(grid, turns).ravel()[ids] for turns in (range(4) if self.columns == self.rows else (0, 2))]

    def find(self, grey: np.ndarray) -> Corners | None:
        shrink = max(grey.shape[1] / SEARCH_WIDTH, 1.0)
        small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
        found, pixels = cv2.findChessboardCorners(small, (self.columns, self.rows), flags=flags)
        if not found:
            found, pixels = cv2.findChessboardCornersSB(small, (self.columns, self.rows))
        if not found:
            return None
        grid = ((pixels + 0.5) * shrink - 0.5).reshape(self.rows, self.columns, 2)
        across, down = grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]
        if across[0] * down[1] < across[1] * down[0]:  # numbered as in a mirror
            grid = grid[::-1]
        return _refined(grey, Corners(np.arange(self.columns * self.rows), grid.reshape(-1, 2)), 0.3)

    def size_in(self, grey: np.ndarray) -> tuple[int, int] | None:
        """The inner corners of whatever checkerboard is in view."""
        found, _, layout = cv2.findChessboardCornersSBWithMeta(grey, (3, 3), cv2.CALIB_CB_LARGER)
        return (max(layout.shape), min(layout.shape)) if found else None


@dataclass
class CharucoBoard(Checkerboard):
    marker: float = 0.0
    _detector: Any = None

    def numberings(self, ids: np.ndarray) -> list[np.ndarray]:
        return [ids]

    def find(self, grey: np.ndarray) -> Corners | None:
        """The first board that is found settles the dictionary and the layout."""
        detectors = [self._detector] if self._detector else self._detectors()
        detector, (pixels, ids, *_) = max(
            ((each, each.detectBoard(grey)) for each in detectors), key=lambda found: np.size(found[1][0])
        )
        if (
            ids is None
            or len(ids) < MIN_CORNERS
            or min(len(set(part)) for part in np.divmod(ids.ravel(), self.columns)) < 3
        ):
            return None
        self._detector = detector
        return _refined(grey, Corners(ids.ravel(), pixels.reshape(-1, 2)), (1 - self.marker / self.square) / 2)

    def size_in(self, grey: np.ndarray) -> tuple[int, int] | None:
        return None

    def _detectors(self) -> list[Any]:
        if not hasattr(getattr(cv2, "aruco", None), "CharucoDetector"):
            raise SettingError(
                f"ChArUco boards need OpenCV 4.8 or later, and this is {cv2.__version__}. Use a checkerboard."
            )
        detectors = []
        for name in DICTIONARIES:
            dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}"))
            for legacy in (False, True):  # OpenCV 4.6 changed the colour of the first square
                board = cv2.aruco.CharucoBoard((self.columns + 1, self.rows + 1), self.square, self.marker, dictionary)
                board.setLegacyPattern(legacy)
                detectors.append(cv2.aruco.CharucoDetector(board))
        return detectors


def _refined(grey: np.ndarray, corners: Corners, clear_share: float) -> Corners:
    """To a fraction of a pixel. `clear_share` of a square around each corner holds nothing else."""
    gaps = np.linalg.norm(corners.pixels[:, None] - corners.pixels, axis=2)
    np.fill_diagonal(gaps, np.inf)
    reach = int(np.clip(clear_share * np.percentile(gaps.min(axis=1), 10), 2, 12))
    pixels = np.ascontiguousarray(corners.pixels, np.float32)
    # A little blur keeps sharp corners from locking to the pixel grid.
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), min(reach / 5, 1.0))
    cv2.cornerSubPix(
        smooth, pixels, (reach, reach), (-1, -1), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.005)
    )
    return corners._replace(pixels=pixels)
