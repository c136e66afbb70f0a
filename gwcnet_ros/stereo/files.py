"""Image, disparity and point cloud files."""

import io
import re
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from gwcnet_ros.atomic import write_atomically
from gwcnet_ros.errors import InputError
from gwcnet_ros.stereo.images import LIMIT, check_frame_size

KITTI_STEPS_PER_PIXEL = KITTI_LIMIT = 256
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
DISPARITY_SUFFIXES = (".pfm", ".png", ".npy")
_PFM_HEADER = re.compile(rb"Pf\s+(\d+)\s+(\d+)\s+([-+]?)[\d.eE+-]+[ \t]*\r?\n")


def files_by_name(folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """A folder's visible files of the given kinds, by their names without the suffix."""
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in suffixes and found.setdefault(path.stem, path) != path:
            raise InputError(f"{found[path.stem]} and {path} have the same name; remove one.")
    return found


def decode_file(content: bytes) -> np.ndarray | None:
    """An image file's bytes as HxW grey or HxWx3 RGB, at its own bit depth; None if they are damaged."""
    try:
        # A small file can declare an image of gigabytes, so its header is read first.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            width, height = Image.open(io.BytesIO(content)).size
    except Image.DecompressionBombError as error:
        raise InputError(f"The image is far past the limit of {LIMIT}; lower the camera's resolution.") from error
    except (OSError, ValueError):
        return None
    check_frame_size(height, width)
    encoded, flags = np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    try:
        # A calibration describes the pixels as stored, not as a viewer would turn them.
        image = cv2.imdecode(encoded, flags | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        return None
    return image if image is None or image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def read_image(path: Path) -> np.ndarray:
    content = read_bytes(path)
    try:
        image = decode_file(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if image is None:
        raise InputError(f"{path} is damaged or is not an image; replace it.")
    return image


def write_image(path: Path, image: np.ndarray) -> None:
    stored = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    _write(path, cv2.imencode(path.suffix, stored)[1].tobytes())


def write_npy(path: Path, values: np.ndarray) -> None:
    stream = io.BytesIO()
    np.save(stream, values)
    _write(path, stream.getvalue())


def read_disparity(path: Path) -> np.ndarray:
    """float32 pixels from a PFM file, a NumPy file or a KITTI PNG, NaN where unlabelled."""
    if path.suffix.lower() in (".pfm", ".npy"):
        disparity = _read_pfm(path) if path.suffix.lower() == ".pfm" else _read_npy(path)
        return np.where(np.isfinite(disparity), disparity, np.float32("nan"))
    steps = read_image(path)
    if steps.dtype != np.uint16 or steps.ndim != 2:
        raise InputError(f"{path} is not a 16-bit grey PNG of disparity x 256; use the dataset's original file.")
    return np.where(steps > 0, steps / KITTI_STEPS_PER_PIXEL, np.nan).astype(np.float32)


def write_kitti_disparity(path: Path, disparity: np.ndarray) -> None:
    """NaN is written as 0, which means unknown, and no other value is."""
    write_image(path, np.nan_to_num((disparity * KITTI_STEPS_PER_PIXEL).round().clip(1, 65535)).astype(np.uint16))


def write_pfm(path: Path, disparity: np.ndarray) -> None:
    """NaN is written as infinity, which is Middlebury's unknown."""
    height, width = disparity.shape
    rows = np.fmin(disparity[::-1], np.float32("inf")).astype("<f4", copy=False)
    _write(path, b"Pf\n%d %d\n-1.0\n" % (width, height) + rows.tobytes())


def write_ply(path: Path, points: np.ndarray, colours: np.ndarray) -> None:
    """Writes points with their uint8 RGB colours, each with a last axis of 3. Points without a depth are left out."""
    vertices = np.empty(points.shape[:-1], [("position", "<f4", 3), ("colour", "u1", 3)])
    for axis in range(3):  # NumPy copies long rows far faster than rows of three
        vertices["position"][..., axis], vertices["colour"][..., axis] = points[..., axis], colours[..., axis]
    vertices = vertices.view("V15")[np.isfinite(points[..., 2])]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
    _write(path, "\n".join([*header, "end_header\n"]).encode() + vertices.tobytes())


def _write(path: Path, content: bytes) -> None:
    # Results can be made again, so they need not wait for the disk.
    write_atomically(path, content, durable=False)


def _read_pfm(path: Path) -> np.ndarray:
    # OpenCV divides by the header's scale, which makes Middlebury's disparities 255 times too large.
    content = read_bytes(path)
    header = _PFM_HEADER.match(content)
    if header is None or len(content) - header.end() != 4 * int(header[1]) * int(header[2]):
        raise InputError(f"{path} is cut short or is not a one-channel PFM file; replace it.")
    values = np.frombuffer(content, "<f4" if header[3] == b"-" else ">f4", offset=header.end())
    return values.reshape(int(header[2]), int(header[1]))[::-1].astype(np.float32)


def _read_npy(path: Path) -> np.ndarray:
    stream = io.BytesIO(read_bytes(path))
    try:
        values = np.lib.format.read_array(stream).squeeze()
    except ValueError as error:
        raise InputError(f"{path} is damaged or is not a NumPy array of numbers; replace it.") from error
    if values.ndim != 2 or values.dtype.kind != "f":
        raise InputError(f"{path} holds {values.dtype} of shape {values.shape}; save HxW floats, in pixels.")
    return values.astype(np.float32)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
