"""sensor_msgs/Image to NumPy, without cv_bridge, which crashes beside NumPy 2."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.stereo.images import check_size


class Encoding(NamedTuple):
    sample_bytes: int
    channels: int
    to_rgb: int | None = None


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
ENCODINGS = {
    **dict.fromkeys(("yuv422", "uyvy"), Encoding(1, 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), Encoding(1, 2, cv2.COLOR_YUV2RGB_YUY2)),
}
for _bits in (8, 16):
    ENCODINGS[f"mono{_bits}"] = ENCODINGS[f"{_bits}uc1"] = Encoding(_bits // 8, 1)
    ENCODINGS |= {f"{order}{_bits}": Encoding(_bits // 8, *layout) for order, layout in _COLOUR_ORDERS.items()}
    ENCODINGS |= {f"bayer_{pattern}{_bits}": Encoding(_bits // 8, 1, code) for pattern, code in _BAYER.items()}
    # OpenCV's type names say nothing of colour order; those who publish them use OpenCV's.
    ENCODINGS[f"{_bits}uc3"], ENCODINGS[f"{_bits}uc4"] = ENCODINGS[f"bgr{_bits}"], ENCODINGS[f"bgra{_bits}"]


def decode_image(message: Any) -> np.ndarray:
    """HxW grey or HxWx3 RGB, uint8 or uint16. It may share the message's memory."""
    encoding = ENCODINGS.get(message.encoding.lower())
    if encoding is None:
        raise InputError(
            f"The image encoding {message.encoding!r} is not supported. "
            "Set the camera to mono, rgb(a), bgr(a) or bayer, in 8 or 16 bits, or to yuv422."
        )
    height, width, step = message.height, message.width, message.step
    check_size(height, width)
    data, row_bytes = np.frombuffer(message.data, np.uint8), width * encoding.channels * encoding.sample_bytes
    if step < row_bytes or data.size < height * step or (encoding.channels == 2 and width % 2):
        raise InputError(
            f"A {width}x{height} {message.encoding} image cannot have step {step} and {data.size} bytes; "
            "check the camera driver."
        )
    pixels = data[: height * step].reshape(height, step)[:, :row_bytes]
    if encoding.sample_bytes == 2:
        pixels = (
            np.ascontiguousarray(pixels).view(">u2" if message.is_bigendian else "<u2").astype(np.uint16, copy=False)
        )
    if encoding.channels > 1:
        pixels = pixels.reshape(height, width, encoding.channels)
    return pixels if encoding.to_rgb is None else cv2.cvtColor(pixels, encoding.to_rgb)
