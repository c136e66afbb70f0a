"""What one frame shows to be in a robot's way."""

from typing import NamedTuple

import cv2
import numpy as np

from gwcnet_ros.navigation.bands import Band
from gwcnet_ros.navigation.grid import PLAIN
from gwcnet_ros.navigation.terrain import OBSTACLE_HEIGHT, Terrain
from gwcnet_ros.pixels import morph, row_above, row_below

# An island is no obstacle if it has so few cells, or if they add up to so few metres.
SPECK_CELLS, SPECK_LENGTH = 2, 0.05
STEP, FAINT = 1.5, 3  # pixels of disparity; grey levels
SURE_CELLS = 35  # islands from this size need no second frame
MIN_WIDTH, MIN_COLUMNS = 0.25, 4  # metres and cells, of a drop or a blank wall
MAX_BREAK = 14  # cells


class Marks(NamedTuple):
    cells: np.ndarray  # flat indices
    ranges: np.ndarray
    heights: np.ndarray
    is_sure: np.ndarray

    def only(self, chosen: np.ndarray) -> "Marks":
        return self if chosen.all() else Marks(*(each[chosen] for each in self))


def find_marks(terrain: Terrain, bands: list[Band]) -> Marks:
    parts = [_standing(terrain)]
    parts += [_span(terrain, band) for band in bands if band.is_obstacle]
    if terrain.floor:
        for edge, ranges in ((_drop_edges(terrain), terrain.floor_range), (_blank_feet(terrain), terrain.range)):
            cells = _wide_parts(terrain, edge)
            if not len(cells):
                continue
            heights = np.full(len(cells), OBSTACLE_HEIGHT, np.float32)
            parts.append(Marks(cells, ranges.take(cells), heights, np.zeros(len(cells), bool)))
    return Marks(*map(np.concatenate, zip(*parts, strict=True)))


def _standing(terrain: Terrain) -> Marks:
    """On a plain surface the network only guesses, so things are marked by their edges and texture."""
    # The cells behind a nearer one are left out, so that each island has one depth.
    is_in_front = cv2.dilate(terrain.disparity, None) < 1.15 * terrain.disparity + 1
    marked = (
        terrain.raised & (terrain.depth <= terrain.reach) & (~terrain.grid.is_plain | _is_top(terrain)) & is_in_front
    )
    cells = np.flatnonzero(marked)
    islands = cv2.connectedComponents(marked.view(np.uint8))[1].take(cells)
    size = np.bincount(islands).take(islands)
    length = size * terrain.depth.take(cells) * (terrain.grid.tall / terrain.grid.rig.left.fy)
    marks = Marks(cells, terrain.range.take(cells), terrain.height.take(cells), size >= SURE_CELLS)
    return marks.only((size > SPECK_CELLS) & (length > SPECK_LENGTH))


def _is_top(terrain: Terrain) -> np.ndarray:
    """Cells under a step in depth. The network's guesses are smooth, so it has seen an outline there, however faint."""
    is_top, above = np.zeros_like(terrain.known), terrain.disparity[:-3]
    floor_step = terrain.floor_disparity[3:] - terrain.floor_disparity[:-3]
    is_top[3:] = (above >= 0) & (terrain.disparity[3:] - above > floor_step + STEP)
    is_top[3:] &= cv2.absdiff(terrain.grid.grey[3:], terrain.grid.grey[:-3])[:, ::2] >= FAINT
    return is_top


def _span(terrain: Terrain, band: Band) -> Marks:
    """Along the line between the band's ends."""
    first, last = (end or max(band.ends) for end in band.ends)
    depth = terrain.scale / np.linspace(first, last, len(band.cells), dtype=np.float32)
    heights = (terrain.floor.height if terrain.floor else 0) - terrain.descent.take(band.cells) * depth
    marks = Marks(band.cells, depth * terrain.stride.take(band.cells), heights, np.zeros(len(depth), bool))
    return marks.only((depth <= terrain.reach) & ((heights > OBSTACLE_HEIGHT / 2) | (terrain.floor is None)))


def _drop_edges(terrain: Terrain) -> np.ndarray:
    """The lowest sunken cell of each column, if firm ground or the end of the view is just below it."""
    sunken = terrain.sunken & ~terrain.grid.is_plain
    if not sunken.any():
        return sunken
    first = sunken & (np.cumsum(sunken[::-1], axis=0, dtype=np.int16)[::-1] == 1)
    is_level = terrain.is_ground & (terrain.height > -OBSTACLE_HEIGHT / 2) & ~terrain.grid.is_plain
    firm = np.pad(is_level | ~terrain.in_view, ((0, 1), (0, 0)), constant_values=True)
    rows, columns = np.nonzero(first)
    gap = row_below(~firm)[rows, columns] - rows
    edges = np.zeros_like(first)
    # The network smears the step over a cell or two.
    edges[np.minimum(rows + gap.clip(2), len(edges) - 1)[gap <= 6], columns[gap <= 6]] = True
    return _bridged(edges)


def _bridged(edge: np.ndarray) -> np.ndarray:
    """With its short breaks filled. It has at most one cell in each column."""
    columns, rows = np.nonzero(edge.T)
    for index in np.flatnonzero((np.diff(columns) <= MAX_BREAK) & (np.abs(np.diff(rows)) <= 2)):
        edge[rows[index], columns[index] : columns[index + 1]] = True
    return edge


def _blank_feet(terrain: Terrain) -> np.ndarray:
    """Where the floor ends at something that cannot be matched, but goes up to the horizon with no edge across it."""
    unknown = (~terrain.known | (terrain.raised & terrain.grid.is_plain)) & terrain.in_view
    feet, near_contrast = np.zeros_like(unknown), morph(~terrain.grid.is_plain, cv2.MORPH_DILATE, 21, 1)
    feet[1:] = unknown[:-1] & terrain.is_ground[1:] & near_contrast[1:] & (terrain.depth[1:] < terrain.reach)
    if np.count_nonzero(feet) < MIN_COLUMNS:
        return feet
    bands = cv2.blur(terrain.grid.grey, (15, 1))[:, ::2]
    is_even = morph(bands, cv2.MORPH_GRADIENT, 3, 1) < 2 * PLAIN
    rows, columns = np.nonzero(feet)
    start = np.maximum(rows - 4, 0)  # past the foot's own edge
    top = row_above(is_even & ~(terrain.known & ~terrain.grid.is_plain))[start, columns]
    reaches = (top < 0) | (terrain.descent[top, columns] < 0.15 * terrain.descent[rows, columns])
    # The network lets the floor run a little way up such a wall.
    outline = np.minimum(row_below(terrain.grid.is_plain)[rows, columns], len(feet) - 1)
    lowest = np.where((outline - rows <= MAX_BREAK) & terrain.is_ground[outline, columns], outline, rows)
    is_foot, feet = reaches & (rows - top > 10), np.zeros_like(feet)
    feet[lowest[is_foot], columns[is_foot]] = True
    return feet


def _wide_parts(terrain: Terrain, edge: np.ndarray) -> np.ndarray:
    """The cells of an edge that go on for MIN_WIDTH, or for a quarter of the view."""
    cells = np.flatnonzero(edge)
    if len(cells) < MIN_COLUMNS:
        return cells[:0]
    joined = morph(edge, cv2.MORPH_DILATE, 3, 3)
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(joined.view(np.uint8))
    columns = statistics[parts.take(cells), cv2.CC_STAT_WIDTH] - 2
    metres = columns * 2 * terrain.grid.tall / terrain.grid.rig.left.fx * terrain.floor_range.take(cells)
    return np.asarray(cells[(metres >= MIN_WIDTH) | (columns > edge.shape[1] / 4)])
