"""One rig, written as each tool writes it, must be read as that rig."""

import io
import json
import tarfile

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from lenses import LEFT_LENS, RIGHT_LENS, pose

from gwcnet_ros import StereoRig
from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.calibration import square

CAMERAS = LEFT_LENS, RIGHT_LENS
TO_RIGHT, BODY = RIGHT_LENS.from_left, pose((20, 10, 80), (1, 2, 3))
K, D = [camera.k for camera in CAMERAS], [np.array([*camera.distortion, 0]) for camera in CAMERAS]
TURN, SHIFT = TO_RIGHT[:3, :3].copy(), TO_RIGHT[:3, 3:].copy()
RECTIFIED = cv2.stereoRectify(K[0], D[0], K[1], D[1], (640, 480), TURN, SHIFT)
R, P = RECTIFIED[:2], RECTIFIED[2:4]


def flat(matrix):
    return np.ravel(matrix).tolist()


def spaced(matrix):
    return " ".join(map(repr, flat(matrix)))


def ros(side):
    matrices = {
        "camera_matrix": K[side],
        "distortion_coefficients": D[side][None],
        "rectification_matrix": R[side],
        "projection_matrix": P[side],
    }
    values = {name: {"rows": len(m), "cols": m.shape[1], "data": flat(m)} for name, m in matrices.items()}
    size = {"image_width": 640, "image_height": 480, "distortion_model": "plumb_bob"}
    return yaml.safe_dump(size | values, default_flow_style=None, sort_keys=False)


def echo(side):
    matrices = {"k": K[side], "d": D[side], "r": R[side], "p": P[side]}
    message = {"height": 480, "width": 640, "distortion_model": "plumb_bob"} | {k: flat(m) for k, m in matrices.items()}
    notice = "A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n"
    return notice + 2 * (yaml.safe_dump(message) + "---\n")


def ost():
    return "".join(
        f"# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[narrow_stereo/{name}]\n\n"
        f"camera matrix\n{spaced(K[side])}\n\ndistortion\n{spaced(D[side])}\n\nrectification\n{spaced(R[side])}\n\n"
        f"projection\n{spaced(P[side])}\n\n"
        for side, name in enumerate(("left", "right"))
    )


def archive(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def kalibr(key, *poses):
    cameras = (CAMERAS[min(n, 1)].as_kalibr | {key: each.tolist()} for n, each in enumerate(poses))
    return yaml.safe_dump({f"cam{n}": camera for n, camera in enumerate(cameras)})


def euroc(side):
    values = CAMERAS[side].as_kalibr | {"T_BS": {"data": flat(BODY @ np.linalg.inv(CAMERAS[side].from_left))}}
    return "%YAML:1.0\n" + yaml.safe_dump(values).replace("coeffs", "coefficients")


def storage(suffix, **values):
    file = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in values.items():
        file.write(name, value)
    return file.releaseAndGetString()


def npz(**arrays):
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def kitti_raw():
    return "calib_time: 09-Jan-2012 13:57:47\n" + "".join(
        f"S_0{n}: 640 480\nK_0{n}: {spaced(K[n])}\nD_0{n}: {spaced(D[n])}\nS_rect_0{n}: 640 480\n"
        f"R_rect_0{n}: {spaced(R[n])}\nP_rect_0{n}: {spaced(P[n])}\n"
        for n in (0, 1)
    )


def named(camera):
    keys = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2")
    return dict(zip(keys, camera.intrinsics + camera.distortion, strict=True))


def zed():
    pitch, yaw, roll = flat(cv2.Rodrigues(TURN)[0])
    x, y, z = flat(1000 * SHIFT)
    sections = {"LEFT_CAM_VGA": named(LEFT_LENS), "RIGHT_CAM_VGA": named(RIGHT_LENS)}
    sections["STEREO"] = {"Baseline": -x, "TY": y, "TZ": z, "CV_VGA": yaw, "RX_VGA": pitch, "RZ_VGA": roll}
    return "".join(
        f"[{name}]\n" + "".join(f"{key}={value}\n" for key, value in values.items())
        for name, values in sections.items()
    )


def depthai():
    def camera(side, to, link):
        shift = dict(zip("xyz", flat(100 * link[:3, 3]), strict=True))
        extrinsics = {"toCameraSocket": to, "rotationMatrix": link[:3, :3].tolist(), "translation": shift}
        lens = {"intrinsicMatrix": K[side].tolist(), "distortionCoeff": [*flat(D[side]), *[0] * 9]}
        return {"width": 640, "height": 480, "extrinsics": extrinsics} | lens

    cameras = [[2, camera(1, 0, BODY)], [0, camera(0, -1, BODY)], [1, camera(0, 2, TO_RIGHT)]]
    pair = {"leftCameraSocket": 1, "rightCameraSocket": 2}
    return json.dumps({"cameraData": cameras, "stereoRectificationData": pair})


def orb_slam():
    lines = [f"Camera{n + 1}.{key}: {value}" for n in (0, 1) for key, value in named(CAMERAS[n]).items()]
    matrix = f"Stereo.T_c1_c2: !!opencv-matrix\n  rows: 4\n  cols: 4\n  dt: f\n  data: {flat(np.linalg.inv(TO_RIGHT))}"
    return "\n".join(["%YAML:1.0", 'Camera.type: "PinHole"', "Camera.width: 640", "Camera.height:480", *lines, matrix])


LENSES = {"M1": K[0], "D1": D[0], "M2": K[1], "D2": D[1]}
FILES = {
    "ros": (ros(0), ros(1)),
    "ros, as OpenCV writes it": ["%YAML:1.0\n" + ros(n).replace("ix:\n", "ix: !!opencv-matrix\n") for n in (0, 1)],
    "ros, from Notepad": [ros(n).replace("\n", "\r\n").encode("utf-8-sig") for n in (0, 1)],
    "ros, from PowerShell": [ros(n).encode("utf-16") for n in (0, 1)],
    "topic echo": (echo(0), echo(1)),
    "ost.txt": (ost(),),
    "calibrationdata": (archive({"../left.yaml": ros(0), "right.yaml": ros(1), "left-0000.png": ""}),),
    "calibrationdata of ost.txt": (archive({"ost.txt": ost()}),),
    "kalibr": (kalibr("T_cn_cnm1", np.eye(4), TO_RIGHT),),
    "kalibr with an imu": (kalibr("T_cam_imu", BODY, TO_RIGHT @ BODY),),
    "euroc": (euroc(0), euroc(1)),
    "opencv in two files": (storage(".yml", **LENSES), storage(".yml", R=TURN, T=SHIFT)),
    "opencv xml": (storage(".xml", **LENSES, R=TURN, T=SHIFT, R1=R[0], R2=R[1], P1=P[0], P2=P[1]),),
    "npz": (npz(mtxL=K[0], distL=D[0], mtxR=K[1], distR=D[1], R=TURN, T=SHIFT, shape=(480, 640)),),
    "kitti raw": (kitti_raw(),),
    "zed": (zed(),),
    "zed with decimal commas": (zed().replace(".", ","),),
    "depthai": (depthai(),),
    "orb-slam3": (orb_slam(),),
}
KITTI_OBJECT = "".join(f"P{n}: 500 0 320 {tx} 0 500 240 0 0 0 1 0\n" for n, tx in enumerate((0, -270, 30, -240)))
MIDDLEBURY = "cam0=[500 0 300; 0 500 240; 0 0 1]\ncam1=[500 0 340; 0 500 240; 0 0 1]\n"
MIDDLEBURY += "doffs=40\nbaseline=193\nwidth=640\nheight=480\n"


def read(folder, *contents, **options):
    """The files' names tell nothing."""
    for number, content in enumerate(contents):
        (folder / f"file{number}").write_bytes(content if isinstance(content, bytes) else content.encode())
    return StereoRig.from_files(*(folder / f"file{number}" for number in range(len(contents))), **options)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_lenses_and_pose(tmp_path, name):
    rig = read(tmp_path, *FILES[name]).nominal
    for source, camera in zip(rig.sources, CAMERAS, strict=True):
        np.testing.assert_allclose(source.lens.camera.matrix[:, :3], camera.k)
        np.testing.assert_allclose(source.lens.distortion[:4], camera.distortion)
    left, right = (square(source.rotation) for source in rig.sources)
    np.testing.assert_allclose(right.T @ left, TURN, atol=1e-6)
    np.testing.assert_allclose(left.T @ [rig.baseline, 0, 0], RIGHT_LENS.place, atol=1e-6)


def test_middlebury_is_in_millimetres_and_has_a_gap(tmp_path):
    rig = read(tmp_path, MIDDLEBURY).nominal
    assert (rig.baseline, rig.cx_gap, rig.left.fx) == (0.193, -40, 500)


def test_of_more_than_two_cameras_the_user_chooses(tmp_path):
    with pytest.raises(InputError, match=r"cam0, cam1, cam2, cam3. Set `cameras`"):
        read(tmp_path, KITTI_OBJECT)
    assert read(tmp_path, KITTI_OBJECT, cameras="2,3").baseline == pytest.approx(0.54)
    chain = kalibr("T_cn_cnm1", np.eye(4), pose(place=(-0.1, 0, 0)), pose(place=(-0.2, 0, 0)))
    assert read(tmp_path, chain, cameras=("cam0", "cam2")).baseline == pytest.approx(0.3)


def test_a_unit_that_the_format_does_not_give_is_asked_for(tmp_path):
    in_squares = storage(".yml", **LENSES, R=TURN, T=40 * SHIFT)
    with pytest.raises(InputError, match=r"unit.*`baseline`"):
        read(tmp_path, in_squares)
    assert read(tmp_path, in_squares, baseline=0.1).baseline == 0.1


def test_urls_are_followed(tmp_path, monkeypatch):
    folder = tmp_path / "share/my robot"
    folder.mkdir(parents=True)
    rig = read(folder, ost())
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/nowhere:{tmp_path}")
    assert StereoRig.from_files("package://my robot/file0") == StereoRig.from_files((folder / "file0").as_uri()) == rig
    with pytest.raises(InputError, match=r"'other'.*Source its workspace"):
        StereoRig.from_files("package://other/file0")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no calibration.*Kalibr.*ZED"),
        (b"\x89PNG\0\1\2", "Kalibr.*ZED"),
        (ros(0), "describes one camera"),
        (ros(0).split("projection_matrix")[0], "has no 'projection_matrix'"),
        (ros(0).replace("500.0, ", "500,5, "), "`camera_matrix` must hold 9"),
        (ros(0).replace("500.0", ".nan"), "finite"),
        (ros(0) + ros(1), "given twice"),
        (FILES["kalibr"][0].replace("radtan", ""), "`distortion_model` is empty"),
        ("a: !!python/object/apply:os.getpid []", "not valid YAML"),
        (npz(K1=np.array([{}], object)), "[Oo]bject arrays"),
        (npz(**LENSES | {"D1": D[0][:4]}, R=TURN, T=SHIFT), "fisheye's or a pinhole"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"file0.*{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize("name", FILES)
@given(start=st.floats(0, 1), length=st.integers(1, 30))
def test_a_file_with_a_piece_cut_out_is_read_or_refused(tmp_path_factory, name, start, length):
    first, *rest = FILES[name]
    start = int(start * len(first))
    try:
        rig = read(tmp_path_factory.mktemp("cut"), first[:start] + first[start + length :], *rest)
    except InputError:
        return
    assert 0.005 <= rig.baseline <= 2
    assert np.isfinite(rig.left.matrix).all()


def test_depthai_cameras_reach_wider_formats_by_cutting_rows(tmp_path):
    rig = read(tmp_path, depthai())
    camera = rig.readings((320, 180), (320, 180))[0].sources[0].lens.camera
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == (250, 251, 161, 88)
    with pytest.raises(InputError, match="another aspect ratio"):
        rig.readings((480, 480), (480, 480))
