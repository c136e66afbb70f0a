import re

import cv2
import numpy as np
import pytest
from rigs import plane, rgb

from gwcnet_ros.cli.main import main

TRUTH = np.where(np.arange(320) > 40, 20.0, np.inf) * np.ones((96, 1))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".pfm":
        path.write_bytes(b"Pf\n320 96\n-0.003922\n" + content[::-1].astype("<f4").tobytes())
    else:
        cv2.imwrite(str(path), content)


def kitti(root, **offsets):
    for folder, view in zip(("image_2", "image_3"), plane(20, 320, 96), strict=True):
        write(root / "training" / folder / "000000_10.png", rgb(view))
    for labels, offset in offsets.items():
        write(
            root / "training" / labels / "000000_10.png",
            np.nan_to_num(256 * (TRUTH + offset), posinf=0).astype(np.uint16),
        )


def row(text, name):
    return [float(word) for word in re.search(rf"^{name} +([\d. ]+)$", text, re.MULTILINE)[1].split()]


@pytest.mark.parametrize(
    ("offsets", "labels", "d1"),
    [({"disp_noc_0": 0}, "disp_noc_0", 0), ({"disp_noc_0": 0, "disp_occ_0": 10}, "disp_occ_0", 100)],
)
def test_eval_prefers_kittis_occluded_labels_and_says_which_it_used(tmp_path, capsys, offsets, labels, d1):
    kitti(tmp_path, **offsets)
    assert main(["eval", str(tmp_path)]) == 0
    text = capsys.readouterr().out
    assert f"KITTI 2015, 1 pairs, scored on {labels}" in text
    for name in ("gwcnet", "SGBM"):
        assert row(text, name)[:2] == pytest.approx([d1, offsets[labels]], abs=0.5)


@pytest.mark.parametrize(
    ("images", "labels", "heading"),
    [("trainingQ/A", "trainingQ/A", "dense bad-2"), ("two_view_training/a", "two_view_training_gt/a", "dense bad-1")],
)
def test_eval_reads_middlebury_and_eth3d(tmp_path, capsys, images, labels, heading):
    for name, view in zip(("im0.png", "im1.png"), plane(20, 320, 96), strict=True):
        write(tmp_path / images / name, view)
    write(tmp_path / labels / "disp0GT.pfm", TRUTH)
    assert main(["eval", str(tmp_path)]) == 0
    text = capsys.readouterr().out
    assert heading in text
    assert row(text, "gwcnet")[1] < 0.3


def test_eval_names_what_is_missing(tmp_path, capsys):
    assert main(["eval", str(tmp_path)]) == 1
    assert "No labelled pairs" in capsys.readouterr().err
    kitti(tmp_path, disp_occ_0=0)
    (tmp_path / "training/image_3/000000_10.png").unlink()
    assert main(["eval", str(tmp_path)]) == 1
    assert "image_3/000000_10.png is missing" in capsys.readouterr().err


def test_bench_reports_every_contender_with_consistent_ratios(capsys):
    assert main(["bench", "--size", "320x240", "--disparity-range", "50", "--repeats", "2"]) == 0
    text = capsys.readouterr().out
    assert "320x240, range 64" in text
    for name in ("SGBM", "SGBM 3WAY", "StereoBM", "gwcnet, one thread"):
        milliseconds, ratio = row(text, name)
        assert ratio == pytest.approx(milliseconds / row(text, "gwcnet")[0], rel=0.1, abs=0.05)
