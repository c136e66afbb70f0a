"""A frame on the coarse grid that navigation works on. Maps have one value for each cell."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.pixels import morph, shrink
from gwcnet_ros.rig.geometry import RectifiedRig

# At 640x480 a cell is 4 rows by 8 columns: heights need more detail than bearings. Cells grow with the image.
CELL_ROWS, PIXELS = 4, 640 * 480
PLAIN = 6  # grey levels by which a plain surface may differ around a cell


class Rays(NamedTuple):
    """Through the middle of each cell, at a depth of 1."""

    directions: np.ndarray  # 3 x cells
    room: np.ndarray  # the greatest disparity at which the other camera sees the cell


class NearThings(NamedTuple):
    """What a coarser search has found, on a grid of its own. None stands for nothing."""

    disparity: np.ndarray | None = None  # of what is nearer than the matcher's range, or 0
    unexplained: np.ndarray | None = None  # what only one camera sees, for no reason that is in range


@dataclass(frozen=True)
class Grid:
    disparity: np.ndarray  # of each pixel; negative where it is unknown
    image: np.ndarray  # grey
    real: np.ndarray | None  # the pixels that show the scene; None for all
    near: NearThings
    rig: RectifiedRig
    top_disparity: float  # of the search

    @cached_property
    def tall(self) -> int:
        """A cell's rows. It has twice as many columns."""
        wanted = CELL_ROWS * max(round(sqrt(self.disparity.size / PIXELS)), 1)
        return min(wanted, min(self.disparity.shape) // 16)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.disparity) // self.tall, self.disparity.shape[1] // (2 * self.tall)

    @cached_property
    def rays(self) -> Rays:
        return _rays(self.rig, self.tall)

    @cached_property
    def middle(self) -> np.ndarray:
        """The disparity at the middle of each cell."""
        return self._middles(self.disparity)

    @cached_property
    def shown(self) -> np.ndarray | bool:
        return True if self.real is None else self._middles(self.real)

    @cached_property
    def grey(self) -> np.ndarray:
        """With two columns for each cell."""
        return shrink(self.image, self.tall)[:, : 2 * self.shape[1]]

    @cached_property
    def is_plain(self) -> np.ndarray:
        return np.asarray(morph(self.grey, cv2.MORPH_GRADIENT, 3, 3)[:, ::2] < PLAIN)

    @cached_property
    def is_flat(self) -> np.ndarray:
        """Plain along the row."""
        return np.asarray(morph(self.grey, cv2.MORPH_GRADIENT, 1, 3)[:, ::2] < PLAIN)

    def along(self, axes: np.ndarray) -> np.ndarray:
        """A map for each axis, of each ray's part along it."""
        return (np.asarray(axes, np.float32) @ self.rays.directions).reshape(-1, *self.shape)

    def stretched(self, blocks: np.ndarray) -> np.ndarray:
        return np.asarray(cv2.resize(blocks, self.shape[::-1], interpolation=cv2.INTER_NEAREST))

    def nearest(self, row_slope: float = 0.0) -> np.ndarray:
        """The greatest disparity in each cell, so that no thin thing is lost; less a slope from its middle row."""
        rows = self.disparity[: self.shape[0] * self.tall].reshape(-1, self.tall, self.disparity.shape[1])
        pooled = rows[:, 0].copy()
        for row in range(1, self.tall):
            if row_slope:
                pooled += np.float32(row_slope)
            cv2.max(pooled, rows[:, row], dst=pooled)
        cells = cv2.transpose(pooled[:, : 2 * self.tall * self.shape[1]].reshape(-1, 2 * self.tall)).max(axis=0)
        return np.asarray(cells.reshape(self.shape) - np.float32(row_slope * (self.tall - 1) / 2))

    def _middles(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[self.tall // 2 :: self.tall, self.tall :: 2 * self.tall][: self.shape[0], : self.shape[1]].copy()


@lru_cache(maxsize=8)
def _rays(rig: RectifiedRig, tall: int) -> Rays:
    camera = rig.left
    columns, rows = np.meshgrid(
        *(
            (np.arange(length // side) + 0.5) * side - 0.5
            for length, side in zip(camera.size, (2 * tall, tall), strict=True)
        )
    )
    along = (columns, rows)[rig.direction.axis]
    room = (along if rig.direction.sign > 0 else rig.matched.width - 1 - along) - rig.cx_gap
    directions = (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(rows.shape)
    return Rays(np.reshape(directions, (3, -1)).astype(np.float32), room.astype(np.float32))
