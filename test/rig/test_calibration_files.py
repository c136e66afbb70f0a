import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from rigs import LEFT, RIGHT

from gwcnet_ros import StereoRig
from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import intrinsics
from gwcnet_ros.rig.calibration_files import read_calibrations

ROS = """image_width: 640
image_height: 480
camera_name: narrow_stereo/right
camera_matrix:
  rows: 3
  cols: 3
  data: [500., 0., 320., 0., 500., 240., 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.1, 1e-02, 0, 0, 0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
projection_matrix:
  rows: 3
  cols: 4
  data: [5.0e+02, 0, 320, -50, 0, 500, 240, 0, 0, 0, 1, 0]
"""
ECHO = "height: 480\nwidth: 640\nD: [-0.1, 0.01, 0, 0, 0]\nk: [500, 0, 320, 0, 500, 240, 0, 0, 1]\n"
ECHO += "r: [1, 0, 0, 0, 1, 0, 0, 0, 1]\n"
ECHO += "p: [500, 0, 320, -50, 0, 500, 240, 0, 0, 0, 1, 0]\n---\n"
DIALECTS = {
    "ros": ROS.encode(),
    "opencv": ("%YAML:1.0\n---\n" + ROS.replace("matrix:\n", "matrix: !!opencv-matrix\n  dt: d\n")).encode(),
    "opencv without a marker": ("%YAML:1.0\n" + ROS).encode(),
    "rows and columns swapped": ROS.replace("rows: 3\n  cols: 4", "rows: 4\n  cols: 3").encode(),
    "windows": ("%YAML:1.0\n" + ROS).replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": ROS.encode("utf-16"),
    "topic dump": (ECHO * 2).encode(),
}


def read(folder, left, right=None):
    (folder / "left.yaml").write_bytes(left)
    (folder / "right.yaml").write_bytes(right or left)
    return read_calibrations(str(folder / "left.yaml"), f"file://{folder}/right.yaml")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_reads_the_same(tmp_path, dialect):
    _, right = read(tmp_path, DIALECTS[dialect])
    assert (right.rectified, right.raw, right.distortion) == (RIGHT, LEFT, (-0.1, 0.01, 0, 0, 0))


@pytest.mark.parametrize("model", ["radtan", "equidistant"])
@pytest.mark.parametrize("tool", ["euroc", "kalibr"])
def test_camera_poses_are_turned_into_a_rectification_that_triangulates(tmp_path, tool, model):
    left_to_right, body = np.eye(4), np.eye(4)
    left_to_right[:3] = np.c_[cv2.Rodrigues(np.array([0.01, -0.02, 0.015]))[0], [-0.11, 0.002, 0.001]]
    body[:3] = np.c_[cv2.Rodrigues(np.array([0.3, 0.2, 1.5]))[0], [1, 2, 3]]
    lens = {"resolution": [640, 480], "intrinsics": [500, 500, 320, 240], "distortion_model": model}
    if tool == "euroc":
        poses = (body, body @ np.linalg.inv(left_to_right))
        files = [
            lens | {"distortion_coefficients": [0.01, 0, 0, 0], "T_BS": {"data": pose.ravel().tolist()}}
            for pose in poses
        ]
    else:
        lens["distortion_coeffs"] = [0.01, 0, 0, 0]
        files = [{"cam0": lens, "cam1": lens | {"T_cn_cnm1": left_to_right.tolist()}}]
    left, right = read(tmp_path, *(yaml.safe_dump(values).encode() for values in files))

    point, rig = np.array([0.3, -0.2, 2, 1]), StereoRig.from_cameras(left.rectified, right.rectified)
    rays = [
        np.reshape(side.rotation, (3, 3)) @ seen[:3] for side, seen in ((left, point), (right, left_to_right @ point))
    ]
    (u, v), (right_u, right_v) = (
        (intrinsics(side.rectified) @ ray / ray[2])[:2] for side, ray in zip((left, right), rays, strict=True)
    )
    assert v == pytest.approx(right_v, abs=1e-3)
    assert rig.depth_times_disparity / (u - right_u - rig.cx_gap) == pytest.approx(rays[0][2], abs=1e-3)
    assert rig.warnings == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no calibration"),
        (ROS.split("projection_matrix")[0], "has no 'projection_matrix'"),
        (ROS.replace("320, -50", "320,5, -50"), "`projection_matrix` must hold 12"),
        (ROS.replace("-50", ".nan"), "finite"),
        (ROS.replace("  rows", "\trows"), "not valid YAML"),
        ("a: !!python/object/apply:os.getpid []", "not valid YAML"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"left.yaml.*{cause}"):
        read(tmp_path, text.encode())


@given(st.integers(0, len(ROS)), st.integers(0, 30))
def test_a_file_with_a_piece_cut_out_is_read_or_refused(tmp_path_factory, start, length):
    try:
        left, _ = read(tmp_path_factory.mktemp("cut"), (ROS[:start] + ROS[start + length :]).encode())
    except InputError:
        return
    assert len(left.rotation) == 9
