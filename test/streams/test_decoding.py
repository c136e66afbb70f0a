import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import image_message

from gwcnet_ros.errors import InputError
from gwcnet_ros.streams.decoding import ENCODINGS, decode_image

ORANGE = {"r": 200, "g": 120, "b": 40, "a": 255}


def flat(values, dtype=np.uint8):
    return np.full((32, 32, len(values)), values, dtype)


@pytest.mark.parametrize(("bits", "dtype"), [(8, np.uint8), (16, np.uint16)])
@pytest.mark.parametrize(
    "layout", ["rgb", "bgr", "rgba", "bgra", "bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg"]
)
def test_colour_comes_out_as_rgb(layout, bits, dtype):
    values = [ORANGE[letter] for letter in layout.removeprefix("bayer_")]
    pixels = np.tile(np.reshape(values, (2, 2)), (16, 16)).astype(dtype) if "bayer" in layout else flat(values, dtype)
    decoded = decode_image(image_message(pixels, f"{layout}{bits}"))
    assert (decoded.dtype, decoded[9, 9].tolist()) == (dtype, [200, 120, 40])


@pytest.mark.parametrize(
    ("encoding", "order"), [("yuv422", "UYVY"), ("uyvy", "UYVY"), ("yuv422_yuy2", "YUYV"), ("yuyv", "YUYV")]
)
def test_yuv_comes_out_as_rgb(encoding, order):
    macropixel = [{"Y": 132, "U": 81, "V": 169}[letter] for letter in order]
    pixels = np.tile(np.uint8(macropixel).reshape(2, 2), (32, 16, 1))
    assert decode_image(image_message(pixels, encoding))[9, 9].tolist() == pytest.approx([200, 120, 40], abs=2)


@given(
    st.sampled_from(["mono8", "8UC1", "mono16", "16UC1", "rgb8", "rgb16"]),
    st.integers(32, 40),
    st.integers(0, 9),
    st.booleans(),
)
def test_row_padding_and_byte_order_change_nothing(encoding, width, padding, bigendian):
    dtype, shape = np.uint16 if "16" in encoding else np.uint8, (33, width, 3) if "rgb" in encoding else (33, width)
    pixels = np.random.default_rng(width).integers(0, np.iinfo(dtype).max, shape, dtype)
    np.testing.assert_array_equal(decode_image(image_message(pixels, encoding, padding, bigendian)), pixels)


@given(
    st.sampled_from(sorted(ENCODINGS)), st.integers(0, 40), st.integers(0, 40), st.integers(0, 400), st.integers(-2, 2)
)
def test_any_header_decodes_to_its_size_or_is_refused(encoding, height, width, step, spare):
    message = image_message(flat([0]), encoding)
    message.height, message.width, message.step, message.data = (
        height,
        width,
        step,
        bytes(max(0, height * step + spare)),
    )
    try:
        shape = decode_image(message).shape[:2]
    except InputError:
        return
    assert shape == (height, width)


def test_an_unknown_encoding_is_refused_by_name():
    with pytest.raises(InputError, match="32FC1"):
        decode_image(image_message(flat([0]), "32FC1"))
