"""Image and CompressedImage to NumPy, without cv_bridge, which crashes beside NumPy 2."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.stereo.files import decode_file
from gwcnet_ros.stereo.images import check_size, halves


class Encoding(NamedTuple):
    sample_bytes: int
    channels: int
    to_rgb: int | None = None
    rows_per_line: float = 1  # planar YUV has its colour in extra rows


_COLOUR_ORDERS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
}
# OpenCV names a Bayer pattern by its second row, ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
# BT.601 with its limited range, as OpenCV decodes the other YUV layouts.
_YUV_TO_RGB = np.array([[1.164, 0, 1.596, -222.9], [1.164, -0.392, -0.813, 135.6], [1.164, 2.017, 0, -276.8]])
ENCODINGS = {
    **dict.fromkeys(("yuv422", "uyvy"), Encoding(1, 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), Encoding(1, 2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": Encoding(1, 1, cv2.COLOR_YUV2RGB_NV12, 1.5),
    "nv21": Encoding(1, 1, cv2.COLOR_YUV2RGB_NV21, 1.5),
    "nv24": Encoding(1, 1, None, 3),
}
for _bits in (8, 16):
    ENCODINGS[f"mono{_bits}"] = ENCODINGS[f"{_bits}uc1"] = Encoding(_bits // 8, 1)
    ENCODINGS |= {f"{order}{_bits}": Encoding(_bits // 8, *layout) for order, layout in _COLOUR_ORDERS.items()}
    ENCODINGS |= {f"bayer_{pattern}{_bits}": Encoding(_bits // 8, 1, code) for pattern, code in _BAYER.items()}
    # OpenCV's type names say nothing of colour order; those who publish them use OpenCV's.
    ENCODINGS[f"{_bits}uc3"], ENCODINGS[f"{_bits}uc4"] = ENCODINGS[f"bgr{_bits}"], ENCODINGS[f"bgra{_bits}"]


def decode_image(message: Any, views: int = 1) -> np.ndarray:
    """HxW grey or HxWx3 RGB, uint8 or uint16. It may share the message's memory."""
    return _decompress(message, views) if hasattr(message, "format") else _unpack(message, views)


def decode_side_by_side(message: Any) -> tuple[np.ndarray, np.ndarray]:
    return halves(decode_image(message, views=2))


def _unpack(message: Any, views: int) -> np.ndarray:
    encoding = ENCODINGS.get(message.encoding.lower())
    if encoding is None:
        raise InputError(
            f"The image encoding {message.encoding!r} is not supported. "
            "Set the camera to mono, rgb(a), bgr(a) or bayer, in 8 or 16 bits, or to yuv422, nv12, nv21 or nv24."
        )
    height, width, step = message.height, message.width, message.step
    check_size(height, width // views)
    data, rows = np.frombuffer(message.data, np.uint8), int(height * encoding.rows_per_line)
    row_bytes, planar = width * encoding.channels * encoding.sample_bytes, rows == 1.5 * height
    cuts_a_chroma_sample = (width % 2 and (planar or encoding.channels == 2)) or (height % 2 and planar)
    if step < row_bytes or not rows * step <= data.size < (rows + 1) * step or cuts_a_chroma_sample:
        raise InputError(
            f"A {width}x{height} {message.encoding} image cannot have step {step} and {data.size} bytes; "
            "check the camera driver."
        )
    if encoding is ENCODINGS["nv24"]:
        luma, chroma = (
            data[: height * step].reshape(height, step),
            data[height * step : rows * step].reshape(height, step, 2),
        )
        return cv2.transform(np.dstack([luma, chroma])[:, :width], _YUV_TO_RGB)
    pixels = data[: rows * step].reshape(rows, step)[:, :row_bytes]
    if encoding.sample_bytes == 2:
        pixels = (
            np.ascontiguousarray(pixels).view(">u2" if message.is_bigendian else "<u2").astype(np.uint16, copy=False)
        )
    if encoding.channels > 1:
        pixels = pixels.reshape(rows, width, encoding.channels)
    return pixels if encoding.to_rgb is None else cv2.cvtColor(pixels, encoding.to_rgb)


def _decompress(message: Any, views: int) -> np.ndarray:
    """image_transport writes the format as "rgb8; jpeg compressed bgr8": the original encoding, then the stored one."""
    image = decode_file(message.data)
    if image is None:
        raise InputError(
            f"A compressed image ({message.format!r}) is damaged, or is not JPEG or PNG; check the camera driver."
        )
    check_size(image.shape[0], image.shape[1] // views)
    original, _, stored = message.format.partition(";")
    if image.ndim == 2 and original.startswith("bayer") and original in ENCODINGS and "mono" not in stored:
        return cv2.cvtColor(image, ENCODINGS[original].to_rgb)
    return image[..., ::-1] if image.ndim == 3 and "compressed rgb" in stored else image
