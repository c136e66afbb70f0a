"""Checks a pair of images and brings it to the form that a model reads."""

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.input_format import InputFormat

MIN_SIDE, MAX_LONG_SIDE, MAX_SHORT_SIDE = 32, 4096, 3072
LIMIT = f"{MAX_LONG_SIDE}x{MAX_SHORT_SIDE}"


def check_size(height: int, width: int) -> None:
    if min(height, width) < MIN_SIDE:
        raise InputError(f"The images are {width}x{height}; they must be at least {MIN_SIDE}x{MIN_SIDE}.")
    if max(height, width) > MAX_LONG_SIDE or min(height, width) > MAX_SHORT_SIDE:
        raise InputError(f"The images are {width}x{height}, past the limit of {LIMIT}; lower the camera's resolution.")


def check_frame_size(height: int, width: int) -> None:
    """For a frame that is yet to be decoded, and may hold two views."""
    if height * width > 2 * MAX_LONG_SIDE * MAX_SHORT_SIDE:
        check_size(height, width)


def checked_pair(left: np.ndarray, right: np.ndarray, same_size: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Both views as uint8, HxW or HxWx3."""
    left, right = _checked("left", left), _checked("right", right)
    if same_size and left.shape[:2] != right.shape[:2]:
        raise InputError(
            f"The left image is {left.shape[1]}x{left.shape[0]} but the right is {right.shape[1]}x{right.shape[0]}; "
            "set both cameras to one resolution."
        )
    check_size(*left.shape[:2])
    check_size(*right.shape[:2])
    deep = [image for image in (left, right) if image.dtype == np.uint16]
    if not deep:
        return left, right
    # One curve keeps the views alike.
    black, white = _used_levels(np.concatenate([image[::8, ::8].ravel() for image in deep]))
    left, right = (
        cv2.convertScaleAbs(cv2.subtract(image, (black,) * 4), alpha=255 / max(white - black, 255))
        if image.dtype == np.uint16
        else image
        for image in (left, right)
    )
    return left, right


def _used_levels(pixels: np.ndarray) -> tuple[float, float]:
    """Sensors fill only part of 16 bits, thermal ones far from zero. Lights and hot spots may saturate."""
    lowest, low, high, highest = np.percentile(pixels, [0.1, 10, 90, 99.9])
    black, white = max(lowest, low - 2 * (high - low)), min(highest, high + 2 * (high - low))
    # Room below, since black in both views means a border. It also keeps a scene of little contrast from being dim.
    room = max(0.03 * (white - black), (255 - (white - black)) / 2)
    return float(round(max(black - room, 0))), float(white)


def _checked(side: str, image: np.ndarray) -> np.ndarray:
    if not isinstance(image, np.ndarray):
        raise InputError(f"The {side} image is {type(image).__name__}, not a NumPy array; check that it was read.")
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"The {side} image is {image.dtype}; convert it to uint8 or uint16.")
    if image.ndim == 3 and image.shape[2] == 1:
        return image[..., 0]
    if image.ndim != 2 and image.shape[2:] != (3,):
        raise InputError(f"The {side} image has shape {image.shape}; it must be HxW grey or HxWx3 RGB.")
    return image


def halves(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    half, odd = divmod(frame.shape[1], 2)
    if odd:
        raise InputError(f"A frame {frame.shape[1]} pixels wide has no two equal halves; is it really `side_by_side`?")
    return frame[:, :half], frame[:, half:]


def with_channels(image: np.ndarray, channels: int) -> np.ndarray:
    if (image.ndim == 2) == (channels == 1):
        return image
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY if channels == 1 else cv2.COLOR_GRAY2RGB)


def pad_into(buffer: np.ndarray, image: np.ndarray, wanted: InputFormat) -> tuple[slice, slice]:
    """Fills a model's input buffer, and returns where the image lies in it."""
    height, width = image.shape[:2]
    rows, columns = buffer.shape[0] - height, buffer.shape[1] - width
    top = rows if wanted.pad_top else 0
    border = cv2.BORDER_CONSTANT if wanted.fill else cv2.BORDER_REPLICATE
    cv2.copyMakeBorder(
        with_channels(image, wanted.channels), top, rows - top, 0, columns, border, buffer, wanted.fill or (0,)
    )
    return slice(top, top + height), slice(0, width)
