"""Finds points of the left view in the right one, to a fraction of a pixel along and across the rows.

Views are grey uint8. Both searches give matches as Nx4: left x and y, then right x and y.
"""

import cv2
import numpy as np

RADIUS, CELL, TILES = 6, 4, 9
# A patch is found if it is this alike, and if noise could not move it by more than this many pixels.
MIN_LIKENESS, MAX_UNCERTAINTY = 0.88, 0.2
MIN_CORNER = 3e-5  # of cv2.cornerMinEigenVal; below it is noise
SEARCH_WIDTH, FEATURES = 480, 300
_STEPS = np.arange(-RADIUS, RADIUS + 1)
_DOWN, _ACROSS = (each.ravel() for each in np.meshgrid(_STEPS, _STEPS, indexing="ij"))


def track_along_rows(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray, valid: np.ndarray
) -> tuple[np.ndarray, int]:
    """Quick, but finds only what is within about 2 px of its row. Also gives the number of corners tried."""
    x, y = _corners(left, valid)
    shifts = disparity[y[:, None] + _DOWN, x[:, None] + _ACROSS]
    centre = disparity[y, x]
    # The disparities of the whole patch follow a floor's slant.
    matches = _refine(left, right, x, y, x - centre, y, (centre[:, None] - shifts).clip(-4, 4))
    return matches, len(x)


def track_anywhere(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Needs no disparity, and finds matches however far they are from their rows."""
    shrink = max(1.0, left.shape[1] / SEARCH_WIDTH)
    start, end = (points * shrink + (shrink - 1) / 2 for points in _match_features(left, right, shrink))
    x, y = (start[:, axis].round().astype(int).clip(RADIUS + 1, left.shape[1 - axis] - RADIUS - 2) for axis in (0, 1))
    right_x, right_y = (end - start).T + np.array([x, y])
    if shrink > 2:  # too rough a start for patches of full size
        small = [cv2.resize(view, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for view in (left, right)]
        return 2 * track_anywhere(*small) + 0.5
    return _refine(left, right, x, y, right_x, right_y, 0)


def _corners(view: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strongest valid one in each tile."""
    rows, columns = (side // CELL for side in view.shape)
    small = cv2.resize(view[: rows * CELL, : columns * CELL], (columns, rows), interpolation=cv2.INTER_AREA)
    strength = cv2.cornerMinEigenVal(small, 3) * valid[2::CELL, 2::CELL][:rows, :columns]
    tall, wide = max((rows - 4) // TILES, 1), max((columns - 4) // TILES, 1)
    down, across = (rows - 4) // tall, (columns - 4) // wide
    top, start = (rows - down * tall) // 2, (columns - across * wide) // 2
    tiles = strength[top:, start:][: down * tall, : across * wide].reshape(down, tall, across, wide)
    tiles = tiles.swapaxes(1, 2).reshape(down * across, -1)
    strong = np.flatnonzero(tiles.max(axis=1) > MIN_CORNER)
    best = tiles.argmax(axis=1)[strong]
    x, y = start + strong % across * wide + best % wide, top + strong // across * tall + best // wide
    return CELL * x + 2, CELL * y + 2


def _match_features(left: np.ndarray, right: np.ndarray, shrink: float) -> tuple[np.ndarray, np.ndarray]:
    detector, described = cv2.ORB.create(FEATURES, nlevels=1, edgeThreshold=16, fastThreshold=10), []
    for view in (left, right):
        size = round(view.shape[1] / shrink), max(round(view.shape[0] / shrink), 1)
        small = cv2.resize(view, size, interpolation=cv2.INTER_LINEAR)
        points = detector.detect(small)
        for point in points:
            point.angle = 0  # stereo views are not rotated, and upright descriptors tell more apart
        described.append(detector.compute(small, points))
    (left_points, left_codes), (right_points, right_codes) = described
    if min(len(left_points), len(right_points)) < 2:
        return np.empty((0, 2)), np.empty((0, 2))
    candidates = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(left_codes, right_codes, 2)
    matches = [best for best, second in candidates if best.distance < 0.7 * second.distance]
    start = [left_points[match.queryIdx].pt for match in matches]
    end = [right_points[match.trainIdx].pt for match in matches]
    return np.reshape(start, (-1, 2)), np.reshape(end, (-1, 2))


def _refine(
    left: np.ndarray,
    right: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    right_x: np.ndarray,
    right_y: np.ndarray,
    slant: np.ndarray | int,
) -> np.ndarray:
    """Lucas-Kanade on all patches at once, blind to gain and brightness."""
    if not len(x):
        return np.empty((0, 4))
    windows = np.lib.stride_tricks.sliding_window_view(left, (2 * RADIUS + 3,) * 2)
    wide = windows[y - RADIUS - 1, x - RADIUS - 1].astype(np.float32)
    parts = (
        wide[:, 1:-1, 1:-1],
        (wide[:, 1:-1, 2:] - wide[:, 1:-1, :-2]) / 2,
        (wide[:, 2:, 1:-1] - wide[:, :-2, 1:-1]) / 2,
    )
    basis = np.stack([part.reshape(len(x), -1) for part in parts], 1)
    basis -= basis.mean(axis=2, keepdims=True)
    gram = basis @ basis.swapaxes(1, 2) + np.eye(3, dtype=np.float32)
    inverse = np.linalg.inv(gram)
    across, down = (_ACROSS + slant).astype(np.float32), _DOWN.astype(np.float32)
    found = np.stack([right_x, right_y], 1).astype(np.float32)
    for _ in range(3):
        seen = cv2.remap(right, found[:, :1] + across, found[:, 1:] + down, cv2.INTER_LINEAR).astype(np.float32)
        products = basis @ seen[..., None]
        fit = (inverse @ products)[..., 0]  # a gain, and the gain times a shift
        step = fit[:, 1:] / np.maximum(fit[:, :1], 0.1)
        found -= step.clip(-1.2, 1.2)
    energy = seen.var(axis=1) * seen.shape[1] + 1
    unexplained = (energy - (fit * products[..., 0]).sum(axis=1)).clip(0)
    uncertainty = np.sqrt(unexplained / seen.shape[1] * inverse[:, 2, 2].clip(0)) / np.maximum(fit[:, 0], 1e-3)
    sound = (
        (unexplained < (1 - MIN_LIKENESS**2) * energy) & (uncertainty < MAX_UNCERTAINTY) & (np.abs(step[:, 1]) < 0.3)
    )
    return np.c_[x, y, found][sound]
