import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from on_disk import kitti2015, plain_folder, write_pair

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import check_files
from gwcnet_ros.evaluation.layouts import open_dataset

LAYOUTS = {
    "KITTI 2015": (
        "training/image_2/000000_10.png",
        "training/image_3/000000_10.png",
        "training/disp_occ_0/000000_10.png",
    ),
    "KITTI 2012": ("colored_0/000000_10.png", "colored_1/000000_10.png", "disp_noc/000000_10.png"),
    "Middlebury": ("trainingQ/A/im0.png", "trainingQ/A/im1.png", "trainingQ/A/disp0GT.pfm"),
    "Middlebury, 2014": ("A-perfect/im0.png", "A-perfect/im1.png", "A-perfect/disp0.pfm"),
    "ETH3D": ("two_view_training/a/im0.png", "two_view_training/a/im1.png", "two_view_training_gt/a/disp0GT.pfm"),
    "Scene Flow": ("frames_cleanpass/a/left/0.png", "frames_cleanpass/a/right/0.png", "disparity/a/left/0.pfm"),
    "Scene Flow, a folder for each archive": (
        "monkaa__frames_finalpass/frames_finalpass/a/left/0.png",
        "monkaa__frames_finalpass/frames_finalpass/a/right/0.png",
        "monkaa__disparity/disparity/a/left/0.pfm",
    ),
    "Own data": ("left/a.b.png", "right/a.b.BMP", "disparity/a.b.npy"),
    "Own data, KITTI's PNG": ("left/1.png", "right/1.png", "disparity/1.png"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_recognised_and_read(tmp_path, layout):
    root, files = tmp_path / "my [data] é", LAYOUTS[layout]
    write_pair(root, *files)
    for litter in (".DS_Store", "._" + files[0].rpartition("/")[2], "Thumbs.db"):
        (root / files[0]).with_name(litter).write_bytes(b"litter")
    dataset = open_dataset(root)
    assert dataset.benchmark.name == layout.split(",")[0]
    ((left, right, truth),) = (pair.read() for pair in dataset.pairs)
    np.testing.assert_allclose(left[:, 20:], right[:, :-20], atol=1)
    assert np.isnan(truth[:, :40]).all()
    assert (truth[:, 40:] == 20).all()


@pytest.mark.parametrize("lost", range(3))
@pytest.mark.parametrize("layout", ["KITTI 2015", "Middlebury", "ETH3D", "Scene Flow", "Own data, KITTI's PNG"])
def test_any_missing_file_is_named(tmp_path, layout, lost):
    write_pair(tmp_path, *LAYOUTS[layout])
    renames = {"000000": "000002", "/A/": "/B/", "/a/": "/b/", "1.png": "2.png"}
    old = next(old for old in renames if all(old in name for name in LAYOUTS[layout]))
    second = [name.replace(old, renames[old]) for name in LAYOUTS[layout]]
    write_pair(tmp_path, *second)
    (tmp_path / second[lost]).unlink()
    with pytest.raises(InputError, match=second[lost].rpartition(".")[0] + r"\.\S+ is missing"):
        check_files(open_dataset(tmp_path).pairs)


def names(dataset, split):
    return [pair.name for pair in dataset.only(split).pairs]


@pytest.mark.parametrize(
    ("folder", "count", "validation"), [("image_2", 200, (20, 1, 187)), ("colored_0", 194, (14, 180, 193))]
)
def test_kitti_has_the_papers_split(tmp_path, folder, count, validation):
    for part in ("training", "testing"):
        (tmp_path / part / folder).mkdir(parents=True)
        for number in range(count):
            for frame in (10, 11):
                (tmp_path / part / folder / f"{number:06}_{frame}.png").touch()
    dataset = open_dataset(tmp_path)
    held = [int(name[:6]) for name in names(dataset, "val")]
    assert (len(held), held[0], held[-1]) == validation
    assert (len(names(dataset, "train")), len(names(dataset, "test")), dataset.is_split) == (180, count, True)


def test_scene_flow_joins_its_parts_through_links_and_prefers_the_final_pass(tmp_path):
    scenes = {"flyingthings3d": ["TRAIN/A/0", "TEST/A/0"], "driving": ["35mm/forwards/slow"]}
    for part, folders in scenes.items():
        for scene in folders:
            for render in ("frames_finalpass", "frames_cleanpass"):
                views = (f"{render}/{scene}/{side}/6.png" for side in ("left", "right"))
                write_pair(tmp_path / "disk" / part, *views, f"disparity/{scene}/left/6.pfm")
        (tmp_path / "all").mkdir(exist_ok=True)
        (tmp_path / "all" / part).symlink_to(tmp_path / "disk" / part)
    dataset = open_dataset(tmp_path / "all")
    assert names(dataset, "train") == ["driving/35mm/forwards/slow/6", "flyingthings3d/TRAIN/A/0/6"]
    assert names(dataset, "val") == ["flyingthings3d/TEST/A/0/6"]
    assert all("finalpass" in str(pair.left) for pair in dataset.pairs)


def test_middleburys_unlabelled_test_scenes_are_left_out(tmp_path):
    write_pair(tmp_path, *LAYOUTS["Middlebury"])
    write_pair(tmp_path, "testQ/B/im0.png", "testQ/B/im1.png", None)
    assert names(open_dataset(tmp_path), "all") == ["trainingQ/A"]
    assert names(open_dataset(tmp_path / "trainingQ/A"), "all") == ["A"]


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    return kitti2015(tmp_path_factory.mktemp("listed"))


@given(
    gap=st.sampled_from([" ", "\t", "   "]),
    end=st.sampled_from(["\n", "\r\n", " \n\n", "\n# a note, with words\n", ""]),
    quote=st.sampled_from(["", '"']),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_list_reads_the_same_however_it_was_typed(listed, gap, end, quote, encoding):
    line = gap.join(quote + name + quote for name in LAYOUTS["KITTI 2015"])
    (listed / "list.txt").write_bytes((line + end).encode(encoding))
    dataset = open_dataset(listed / "list.txt")
    assert dataset.benchmark.name == "KITTI 2015"
    assert [(p.left, p.right, p.truth) for p in dataset.pairs] == [tuple(listed / n for n in LAYOUTS["KITTI 2015"])]


def test_a_list_kept_elsewhere_asks_for_its_root(tmp_path, listed):
    (tmp_path / "test.txt").write_text(" ".join(LAYOUTS["KITTI 2015"][:2]))
    with pytest.raises(InputError, match="--list-root"):
        open_dataset(tmp_path / "test.txt")
    assert [pair.split for pair in open_dataset(tmp_path / "test.txt", listed).pairs] == ["test"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a b c\nmy left.png b c", "Line 2 .* has 4 paths"), (b"", "lists no pairs"), ("a b".encode("utf-16"), "UTF-8")],
)
def test_a_bad_list_names_the_cause(tmp_path, content, cause):
    (tmp_path / "list.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_dataset(tmp_path / "list.txt")


def test_two_files_of_one_name_are_not_guessed_between(tmp_path):
    (plain_folder(tmp_path, [20]) / "disparity/020.npy").touch()
    with pytest.raises(InputError, match=r"020\.npy and .*020\.pfm have the same name"):
        open_dataset(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(np.ones((96, 320), np.uint16), "floats"), (np.ones((9, 9)), "differ in size"), (None, "damaged")],
)
def test_unusable_labels_are_named(tmp_path, content, cause):
    write_pair(tmp_path, *LAYOUTS["Own data"])
    np.save(tmp_path / "disparity/a.b.npy", content)
    with pytest.raises(InputError, match=rf"a\.b\.npy .*{cause}"):
        open_dataset(tmp_path).pairs[0].read()
