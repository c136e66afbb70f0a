import re
import resource

import cv2
import numpy as np
import pytest
import yaml
from on_disk import write, write_pair
from rigs import LEFT, RIGHT, info_message, plane, rgb, texture

from gwcnet_ros.cli.infer import KINDS
from gwcnet_ros.cli.main import main
from gwcnet_ros.offline.writers import file_kinds
from gwcnet_ros.stereo.files import read_disparity, read_image

RIG = ["--focal-length", "500", "--baseline", "0.1"]


@pytest.fixture
def infer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, view in zip(("l.png", "r.png"), plane(), strict=True):
        write(tmp_path / name, view)
    return lambda *words: (main(["infer", *words[:2], "--out", "out", *words[2:]]), "".join(capsys.readouterr()))


def shifts(folder):
    return {path.stem: round(float(np.nanmedian(read_disparity(path)))) for path in folder.glob("*.pfm")}


def test_the_flag_offers_every_product():
    assert tuple(file_kinds(False)) == KINDS


def test_by_default_it_writes_the_valid_disparity_and_a_picture(infer, tmp_path, matcher):
    assert infer("l.png", "r.png") == (0, infer("l.png", "r.png", "--overwrite")[1])
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["l.pfm", "l_picture.png"]
    result = matcher(*plane())
    np.testing.assert_array_equal(
        cv2.imread("out/l.pfm", cv2.IMREAD_UNCHANGED), np.where(result.valid, result.disparity, np.inf)
    )
    np.testing.assert_array_equal(read_image(tmp_path / "out/l_picture.png").any(axis=2), result.valid)
    infer("l.png", "r.png", "--dense", "--overwrite")
    np.testing.assert_array_equal(read_disparity(tmp_path / "out/l.pfm"), result.disparity)


def test_every_product_tells_the_same(infer, tmp_path):
    assert infer("l.png", "r.png", "--write", *KINDS, *RIG)[0] == 0
    out = tmp_path / "out"
    disparity, depth = read_disparity(out / "l.pfm"), np.load(out / "l_depth.npy")
    valid = ~np.isnan(disparity)
    assert 0.9 < valid.mean() < 0.97
    assert np.nanmedian(depth) == pytest.approx(2, abs=0.01)
    np.testing.assert_array_equal(np.load(out / "l.npy"), disparity)
    np.testing.assert_allclose(read_disparity(out / "l.png"), disparity, atol=1 / 512)
    np.testing.assert_allclose(depth, 50 / disparity, rtol=1e-6)
    np.testing.assert_allclose(read_image(out / "l_depth.png"), np.nan_to_num(1000 * depth), atol=0.51)
    assert np.load(out / "l_confidence.npy")[valid].min() >= 0.5
    vertices = np.frombuffer((out / "l.ply").read_bytes().partition(b"end_header\n")[2], "3f4,3u1")
    np.testing.assert_array_equal(vertices["f0"][:, 2], depth[valid])
    np.testing.assert_allclose(vertices["f0"][:, 0], (np.nonzero(valid)[1] - 319.5) * depth[valid] / 500, atol=1e-5)
    np.testing.assert_array_equal(vertices["f1"], rgb(plane()[0])[valid])


def test_calibration_files_scale_and_a_later_start_keep_depth_true(infer, tmp_path):
    for name, camera in (("l.yaml", LEFT), ("r.yaml", RIGHT)):
        info = vars(info_message(camera))
        values = {key: np.array(info[key]).tolist() for key in ("width", "height", "k", "d", "r", "p")}
        (tmp_path / name).write_text(yaml.safe_dump(values))
    flags = ["--left-calibration", "l.yaml", "--right-calibration", "r.yaml", "--rectify", "--scale", "0.5"]
    assert infer("l.png", "r.png", *flags, "--right-calibration", "l.yaml")[1].startswith(
        "error: The calibration gives a"
    )
    assert infer("l.png", "r.png", *flags, "--min-disparity", "8", "--write", "pfm", "depth")[0] == 0
    assert np.nanmedian(read_disparity(tmp_path / "out/l.pfm")) == pytest.approx(12.5, abs=0.15)
    depth = np.load("out/l_depth.npy")
    assert (depth.shape, np.nanmedian(depth)) == ((240, 320), pytest.approx(2, abs=0.03))


def test_folders_are_paired_by_name_and_a_bad_file_costs_only_its_pair(infer, tmp_path):
    names = {10: ("a.png", "a.png"), 14: ("b.png", "b.JPG"), 18: ("c.1.png", "c.1.png"), 22: ("d.png", "d.png")}
    names |= {26: ("left07.png", "right07.png"), 30: ("08_L.png", "08_R.png"), 34: ("e.png", "f.png")}
    for shift, (left, right) in names.items():
        write_pair(tmp_path, f"left/{left}", f"right/{right}", None, shift)
    (tmp_path / "right/a.png").unlink()
    (tmp_path / "right/d.png").write_bytes(b"cut")
    (tmp_path / "left/notes.txt").touch()
    status, said = infer("left", "right")
    assert shifts(tmp_path / "out") == {"b": 14, "c.1": 18, "left07": 26, "08_L": 30}
    assert status == 1
    assert "3 images that have no partner of the same name: left/a.png, left/e.png, right/f.png" in said
    assert "right/d.png is damaged" in said


def test_side_by_side_video_and_images(infer, tmp_path):
    frames = [rgb(np.hstack(plane(shift, 320, 240))) for shift in (10, 20, 30)]
    video = cv2.VideoWriter("walk.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 240))
    for number, frame in enumerate(frames):
        video.write(frame)
        write(tmp_path / f"both/{number}.png", frame)
    video.release()
    assert infer("walk.avi")[0] == infer("both")[0] == 0
    expected = {"walk_000000": 10, "walk_000001": 20, "walk_000002": 30, "0": 10, "1": 20, "2": 30}
    assert shifts(tmp_path / "out") == expected
    assert "exists, as do 5 more" in infer("walk.avi")[1]
    content = (tmp_path / "walk.avi").read_bytes()
    (tmp_path / "cut.avi").write_bytes(content[: len(content) // 4])
    status, said = infer("cut.avi")
    assert (status, "ends after 1 of the 3 frames" in said) == (1, True)


def test_a_swapped_pair_gets_only_its_picture(infer, tmp_path):
    status, said = infer("r.png", "l.png")
    assert (status, "looks swapped" in said) == (1, True)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["r_picture.png"]


def test_nothing_is_overwritten_unasked_and_inputs_never(infer, tmp_path, capsys):
    write(tmp_path / "out/l_picture.png", np.zeros((1, 1), np.uint8))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert "out/l_picture.png exists. Choose another --out, or pass --overwrite" in infer("l.png", "r.png")[1]
    assert main(["infer", "l.png", "r.png", "--out", ".", "--write", "kitti", "--overwrite"]) == 1
    assert "would replace the input" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["l.png", "nowhere.png"], "nowhere.png does not exist"),
        (["l.png", "./l.png"], "given as both views"),
        (["l.png", "a"], "two undamaged images, or two folders"),
        (["a", "empty"], "empty holds no images"),
        (["a", "b"], "No image in a has a partner in b"),
        (["notes.txt"], "no image or video"),
        (["l.png", "r.png", "--write", "ply"], "`ply` needs --left-calibration"),
        (["l.png", "r.png", "--baseline", "0.1"], "both `focal_length` and `baseline`"),
        (["l.png", "r.png", "--out", "notes.txt"], "notes.txt is a file"),
        (["l.png", "r.png", "--rectify"], "`rectify` needs"),
        (["l.png", "r.png", "--write", "kitti", "--disparity-range", "288"], "from 0 to 256 only"),
        (["a", "--dense", "--write", "kitti", "picture"], "would both write 1_picture.png"),
    ],
)
def test_refusals_come_before_any_work(infer, tmp_path, words, reason):
    for name in ("a/1.png", "a/1_picture.png", "b/2.png"):
        write(tmp_path / name, plane()[0])
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("notes")
    status, said = infer(*words)
    assert (status, (tmp_path / "out").exists()) == (1, False)
    assert reason in said


def test_a_misaligned_pair_anywhere_in_a_folder_gets_no_disparity_and_loses_its_old_one(infer, tmp_path):
    for shift in range(10, 16):
        write_pair(tmp_path, f"left/{shift}.png", f"right/{shift}.png", None, shift)
    assert infer("left", "right")[0] == 0
    write(tmp_path / "right/13.png", np.roll(read_image(tmp_path / "right/13.png"), 3, axis=0))
    assert infer("left", "right", "--overwrite")[0] == 1
    assert shifts(tmp_path / "out") == {str(shift): shift for shift in (10, 11, 12, 14, 15)}


def test_a_full_disk_leaves_no_cut_file(infer, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        status, said = infer("l.png", "r.png")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, "out/l.pfm" in said, list((tmp_path / "out").iterdir())) == (1, True, [])


def test_frames_after_the_damage_in_a_video_are_kept(infer, tmp_path):
    video = cv2.VideoWriter("walk.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 240))
    for shift in range(10, 16):
        video.write(rgb(np.hstack(plane(shift, 320, 240, texture(240, 400, shift)))))
    video.release()
    content = bytearray((tmp_path / "walk.avi").read_bytes())
    third = [found.start() for found in re.finditer(b"\xff\xd8\xff", content)][2]
    content[third : third + 5000] = bytes(5000)
    (tmp_path / "walk.avi").write_bytes(content)
    status, said = infer("walk.avi")
    assert (status, "walk_000002: 1 frames of walk.avi are damaged" in said) == (1, True)
    assert shifts(tmp_path / "out") == {f"walk_{number:06}": 10 + number for number in (0, 1, 3, 4, 5)}
