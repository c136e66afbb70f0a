import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gwcnet_ros.errors import InputError
from gwcnet_ros.stereo.files import read_disparity, read_image, write_image, write_ply


@given(
    st.sampled_from([("-1.0", "<"), ("-0.003922", "<"), ("1", ">")]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(0, 2**30),
)
def test_pfm_rows_run_upwards_and_only_the_scales_sign_counts(tmp_path_factory, scale, newline, first_bits):
    path = tmp_path_factory.mktemp("pfm") / "a.pfm"
    first = np.uint32(first_bits).view(np.float32)  # its bytes may look like white space
    stored = np.array([[first, 2, np.inf], [4, 5, 6]], scale[1] + "f4")
    path.write_bytes(newline.join(["Pf", "3 2", scale[0], ""]).encode() + stored.tobytes())
    np.testing.assert_array_equal(read_disparity(path), np.float32([[4, 5, 6], [first, 2, np.nan]]))


def test_kitti_png_is_in_256ths_with_zero_unlabelled(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.uint16([[0, 128, 25600]]))
    np.testing.assert_array_equal(read_disparity(tmp_path / "a.png"), [[np.nan, 0.5, 100]])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pfm", b"Pf\n3 2\n-1\n1234"),
        ("a.pfm", b""),
        ("a.png", b""),
        ("a.png", cv2.imencode(".png", np.uint8([[1]]))[1].tobytes()),
    ],
)
def test_unusable_disparity_files_are_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_disparity(tmp_path / name)


def test_images_are_rgb_in_memory(tmp_path):
    write_image(tmp_path / "rød.png", np.uint8([[[255, 9, 0]] * 2] * 2))
    assert cv2.imread(str(tmp_path / "rød.png"))[1, 1].tolist() == [0, 9, 255]
    assert read_image(tmp_path / "rød.png")[1, 1].tolist() == [255, 9, 0]


def test_ply_holds_the_finite_points(tmp_path):
    write_ply(tmp_path / "a.ply", np.float32([[1, 2, 3], [np.nan] * 3]), np.uint8([[7, 8, 9], [0, 0, 0]]))
    head, body = (tmp_path / "a.ply").read_bytes().split(b"end_header\n")
    assert b"element vertex 1\n" in head
    assert body == np.float32([1, 2, 3]).tobytes() + bytes([7, 8, 9])
