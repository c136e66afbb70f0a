"""A small ray caster. Lengths are in baselines, in the left camera's frame: x right, y down, z forward."""

from typing import NamedTuple

import numpy as np
from numba import njit

from gwcnet_ros.training.scenes.textures import MASK_SIDE, MIP_LEVELS, SIDE, STEPS_PER_SIGMA

# Each shape fills [-1, 1] on its own axes. Planes and cards lie at z = 0; cylinders run along y.
PLANE, CARD, BOX, ELLIPSOID, CYLINDER = range(5)
MISS, NEAR = 1e9, 1e-2
SUBSAMPLES = ((-0.375, -0.125), (0.125, -0.375), (0.375, 0.125), (-0.125, 0.375))
MIP_STARTS = np.cumsum([0] + [(SIDE >> level) ** 2 for level in range(MIP_LEVELS)])

SOLID = np.dtype(
    [
        ("shape", "i8"),
        ("mask", "i8"),
        ("centre", "f8", 3),
        ("axes", "f8", (3, 3)),  # rows: the shape's own axes, unit length
        ("half", "f8", 3),
        ("texture", "i8"),
        ("texels", "f8", (2, 3)),  # surface position and 1 -> texture position
        ("albedo", "f8"),
        ("contrast", "f8"),
        ("gloss", "f8"),
    ]
)


class View(NamedTuple):
    """A pinhole camera that looks along z."""

    x: float
    y: float
    focal: float
    cx: float
    cy: float
    roll: float = 0.0  # rows of drift per column: a rectification error


class Light(NamedTuple):
    direction: tuple[float, float, float]
    ambient: float
    lamp: View  # throws the shadows and the pattern
    shadow: float
    pattern: int
    pattern_scale: float
    pattern_strength: float
    reflection: int
    reflection_scale: float


@njit(fastmath=True, inline="always")
def _ray(view: View, column: float, row: float) -> tuple[float, float]:
    return (column - view.cx) / view.focal, (row - view.cy + view.roll * column) / view.focal


@njit(fastmath=True, inline="always")
def _to_unit(solid: np.void, x: float, y: float, z: float) -> tuple[float, float, float]:
    axes, half = solid["axes"], solid["half"]
    return (
        (axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z) * (1 / half[0]),
        (axes[1, 0] * x + axes[1, 1] * y + axes[1, 2] * z) * (1 / half[1]),
        (axes[2, 0] * x + axes[2, 1] * y + axes[2, 2] * z) * (1 / half[2]),
    )


@njit(fastmath=True, inline="always")
def _slab(origin: float, step: float) -> tuple[float, float]:
    inverse = 1 / (step + 1e-12)
    return -origin * inverse - abs(inverse), -origin * inverse + abs(inverse)


@njit(fastmath=True, error_model="numpy", inline="always")
def _sight(solid: np.void, view: View) -> tuple:
    """What all rays from a view to a solid share: the shape, its mask, and the camera's place and axes in its frame."""
    centre = solid["centre"]
    origin = _to_unit(solid, view.x - centre[0], view.y - centre[1], -centre[2])
    axes = _to_unit(solid, 1.0, 0.0, 0.0), _to_unit(solid, 0.0, 1.0, 0.0), _to_unit(solid, 0.0, 0.0, 1.0)
    return solid["shape"], solid["mask"], origin, axes


@njit(fastmath=True, error_model="numpy", inline="always")
def _intersect(sight: tuple, masks: np.ndarray, ray_x: float, ray_y: float) -> float:
    """The depth at which a ray meets the solid, or MISS."""
    shape, index, (ox, oy, oz), (right, down, ahead) = sight
    dx = right[0] * ray_x + down[0] * ray_y + ahead[0]
    dy = right[1] * ray_x + down[1] * ray_y + ahead[1]
    dz = right[2] * ray_x + down[2] * ray_y + ahead[2]
    if shape <= CARD:
        enter, leave = -oz / (dz + 1e-12), MISS
        if shape == CARD:
            u, v = (ox + enter * dx + 1) * MASK_SIDE / 2, (oy + enter * dy + 1) * MASK_SIDE / 2
            if not (0 <= u < MASK_SIDE - 1 and 0 <= v < MASK_SIDE - 1):
                return MISS
            j, i = int(u), int(v)
            upper = masks[index, i, j] * (j + 1 - u) + masks[index, i, j + 1] * (u - j)
            lower = masks[index, i + 1, j] * (j + 1 - u) + masks[index, i + 1, j + 1] * (u - j)
            if upper * (i + 1 - v) + lower * (v - i) < 128:
                return MISS
    elif shape == BOX:
        (x0, x1), (y0, y1), (z0, z1) = _slab(ox, dx), _slab(oy, dy), _slab(oz, dz)
        enter, leave = max(x0, y0, z0), min(x1, y1, z1)
    else:
        round_y = 1.0 if shape == ELLIPSOID else 0.0
        a = dx * dx + dz * dz + round_y * dy * dy
        b = ox * dx + oz * dz + round_y * oy * dy
        discriminant = b * b - a * (ox * ox + oz * oz + round_y * oy * oy - 1)
        if discriminant <= 0:
            return MISS
        root, (y0, y1) = np.sqrt(discriminant), _slab(oy, dy)
        enter, leave = max((-b - root) / a, y0), min((-b + root) / a, y1)
    return enter if 0 < enter < leave else MISS


@njit(fastmath=True, error_model="numpy")
def _bounds(solid: np.void, view: View, height: int, width: int) -> tuple[int, int, int, int]:
    """The rows and columns that the solid can cover."""
    if solid["shape"] == PLANE:
        return 0, height, 0, width
    corners = np.empty((8, 3))
    for corner in range(8):
        corners[corner] = solid["centre"]
        for axis in range(3):
            corners[corner] += solid["axes"][axis] * (solid["half"][axis] * (2 * (corner >> axis & 1) - 1))
    top, bottom, left, right = MISS, -MISS, MISS, -MISS
    for corner in range(8):
        for axis in range(3):
            # A corner behind the camera slides along each of its edges until it is in front.
            start, end = corners[corner], corners[corner ^ 1 << axis]
            if max(start[2], end[2]) <= NEAR:
                continue
            slide = (NEAR - start[2]) / (end[2] - start[2]) if start[2] < NEAR else 0.0
            x, y = start[0] + slide * (end[0] - start[0]), start[1] + slide * (end[1] - start[1])
            scale = view.focal / max(start[2], NEAR)
            column = (x - view.x) * scale + view.cx
            row = (y - view.y) * scale + view.cy - view.roll * min(max(column, 0), width)
            top, bottom, left, right = min(top, row), max(bottom, row), min(left, column), max(right, column)
    return max(int(top) - 2, 0), min(int(bottom) + 4, height), max(int(left), 0), min(int(right) + 2, width)


@njit(fastmath=True, error_model="numpy", cache=True)
def cast(solids: np.ndarray, masks: np.ndarray, view: View, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Depth and the index of the solid at each pixel's centre. Solid 0 must fill the view."""
    depth, owner = np.full((height, width), MISS), np.zeros((height, width), np.int32)
    for index in range(len(solids)):
        sight = _sight(solids[index], view)
        top, bottom, left, right = _bounds(solids[index], view, height, width)
        for row in range(top, bottom):
            for column in range(left, right):
                ray_x, ray_y = _ray(view, column, row)
                hit = _intersect(sight, masks, ray_x, ray_y)
                if hit < depth[row, column]:
                    depth[row, column], owner[row, column] = hit, index
    return depth, owner


@njit(fastmath=True, inline="always")
def _sample(pyramids: np.ndarray, texture: int, level: int, u: float, v: float) -> float:
    side, start, shrink = SIDE >> level, MIP_STARTS[level], 1.0 / (1 << level)
    u, v = u * shrink - 0.5, v * shrink - 0.5
    j, i, wrap = int(np.floor(u)), int(np.floor(v)), side - 1
    above, below = start + (i & wrap) * side, start + (i + 1 & wrap) * side
    upper = pyramids[texture, above + (j & wrap)] * (j + 1 - u) + pyramids[texture, above + (j + 1 & wrap)] * (u - j)
    lower = pyramids[texture, below + (j & wrap)] * (j + 1 - u) + pyramids[texture, below + (j + 1 & wrap)] * (u - j)
    return (upper * (i + 1 - v) + lower * (v - i)) * (1 / STEPS_PER_SIGMA)


@njit(fastmath=True, error_model="numpy", inline="always")
def _surface(solid: np.void, x: float, y: float, z: float) -> tuple[float, float, float, float, float]:
    """The unit normal at a point of the solid, and the point's two coordinates on that face."""
    centre, axes, half, shape = solid["centre"], solid["axes"], solid["half"], solid["shape"]
    px, py, pz = _to_unit(solid, x - centre[0], y - centre[1], z - centre[2])
    a, b, c, s, t = 0.0, 0.0, 1.0, px * half[0], py * half[1]
    if shape == BOX and abs(px) > max(abs(py), abs(pz)):
        a, c, s = 1.0, 0.0, pz * half[2]
    elif (shape == BOX and abs(py) > abs(pz)) or (shape == CYLINDER and abs(py) > 0.9999):
        b, c, t = 1.0, 0.0, pz * half[2]
    elif shape >= ELLIPSOID:
        a, b, c = px / half[0], py / half[1] * (shape == ELLIPSOID), pz / half[2]
        norm = 1 / np.sqrt(a * a + b * b + c * c)
        a, b, c = a * norm, b * norm, c * norm
    nx = a * axes[0, 0] + b * axes[1, 0] + c * axes[2, 0]
    ny = a * axes[0, 1] + b * axes[1, 1] + c * axes[2, 1]
    nz = a * axes[0, 2] + b * axes[1, 2] + c * axes[2, 2]
    return nx, ny, nz, s, t


@njit(fastmath=True, error_model="numpy", inline="always")
def _shadowed(lamp_owner: np.ndarray, lamp_depth: np.ndarray, index: int, u: float, v: float, z: float) -> float:
    """The share of the lamp's four nearest rays that another solid stops."""
    if not (0 <= u < lamp_depth.shape[1] - 1 and 0 <= v < lamp_depth.shape[0] - 1):
        return 0.0
    share = 0.0
    for i in range(int(v), int(v) + 2):
        for j in range(int(u), int(u) + 2):
            if lamp_owner[i, j] != index and lamp_depth[i, j] < z:
                share += (1 - abs(v - i)) * (1 - abs(u - j))
    return share


@njit(fastmath=True, error_model="numpy", inline="always")
def _radiance(
    solid: np.void, pyramids: np.ndarray, view: View, light: Light, lamp: tuple, index: int, ray: tuple, z: float
) -> float:
    x, y = view.x + ray[0] * z, view.y + ray[1] * z
    nx, ny, nz, s, t = _surface(solid, x, y, z)
    facing = nx * ray[0] + ny * ray[1] + nz
    if facing > 0:
        nx, ny, nz, facing = -nx, -ny, -nz, -facing

    texels = solid["texels"]
    u, v = texels[0, 0] * s + texels[0, 1] * t + texels[0, 2], texels[1, 0] * s + texels[1, 1] * t + texels[1, 2]
    # Texels per pixel. Rows count less than columns: aliasing between rows is the same in both views.
    stretch = 1 + (nx * nx + 0.15 * ny * ny) / (facing * facing + 1e-6)
    footprint = min(z / view.focal * np.sqrt((texels[0, 0] ** 2 + texels[0, 1] ** 2) * stretch), 1 << MIP_LEVELS - 1)
    level = 0
    while footprint > 2:
        level, footprint = level + 1, footprint * 0.5
    value = _sample(pyramids, solid["texture"], level, u, v)
    if footprint > 1:
        value += (footprint - 1) * (_sample(pyramids, solid["texture"], level + 1, u, v) - value)

    direct = 0.5 + 0.5 * (nx * light.direction[0] + ny * light.direction[1] + nz * light.direction[2])
    lit = light.ambient + (1 - light.ambient) * 2 * direct * direct
    scale = light.lamp.focal / z
    u, v = (x - light.lamp.x) * scale + light.lamp.cx, (y - light.lamp.y) * scale + light.lamp.cy
    if light.shadow > 0:
        lit *= 1 - light.shadow * _shadowed(lamp[1], lamp[0], index, u, v, z)
    pattern = _sample(pyramids, light.pattern, 0, u * light.pattern_scale, v * light.pattern_scale)
    lit *= max(1 + light.pattern_strength * pattern, 0.15)

    radiance = solid["albedo"] * max(1 + solid["contrast"] * value, 0.05) * lit
    if solid["gloss"] > 0:
        mirrored_x, mirrored_y = ray[0] - 2 * facing * nx, ray[1] - 2 * facing * ny
        u, v = light.reflection_scale * mirrored_x, light.reflection_scale * mirrored_y
        radiance += solid["gloss"] * max(_sample(pyramids, light.reflection, 2, u, v) + 0.3, 0) ** 2
    return radiance


@njit(fastmath=True, error_model="numpy", cache=True)
def render(
    solids: np.ndarray, masks: np.ndarray, pyramids: np.ndarray, view: View, light: Light, lamp: tuple, size: tuple
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Radiance, and what `cast` gives. `lamp` is what it gives for the lamp. Outlines get four samples a pixel."""
    height, width = size
    depth, owner = cast(solids, masks, view, height, width)
    image, nearby = np.empty((height, width), np.float32), np.empty(5, np.int32)
    for row in range(height):
        for column in range(width):
            nearby[0], count = owner[row, column], 1
            for down, across in ((0, -1), (0, 1), (-1, 0), (1, 0)):
                other = owner[min(max(row + down, 0), height - 1), min(max(column + across, 0), width - 1)]
                if other != nearby[0] and other != nearby[count - 1]:
                    nearby[count], count = other, count + 1
            total, samples = 0.0, 1 if count == 1 else len(SUBSAMPLES)
            for sample in range(samples):
                ray, index, z = _ray(view, column, row), nearby[0], depth[row, column]
                if count > 1:
                    shifted, nearest = _ray(view, column + SUBSAMPLES[sample][0], row + SUBSAMPLES[sample][1]), MISS
                    for candidate in range(count):
                        hit = _intersect(_sight(solids[nearby[candidate]], view), masks, shifted[0], shifted[1])
                        if hit < nearest:
                            ray, index, z, nearest = shifted, nearby[candidate], hit, hit
                total += _radiance(solids[index], pyramids, view, light, lamp, index, ray, z)
            image[row, column] = total / samples
    return image, depth, owner
