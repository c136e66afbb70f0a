import json

import cv2
import numpy as np
import pytest
from on_disk import kitti2015, plain_folder, write_pair

from gwcnet_ros.cli.main import main


def evaluate(dataset, *flags):
    assert main(["eval", str(dataset), "--json", str(dataset / "out/report.json"), *map(str, flags)]) == 0
    return json.loads((dataset / "out/report.json").read_text())


@pytest.fixture(scope="module")
def small_paper_network(tmp_path_factory):
    torch = pytest.importorskip("torch")
    from gwcnet_ros.network.checkpoints import save_checkpoint
    from gwcnet_ros.network.variants import build_variant

    torch.manual_seed(0)
    network = build_variant("gwcnet-g-base", {"feature_width": 2, "volume_width": 2, "groups": 2})
    # One pass with full momentum gives batch norm usable statistics.
    for norm in network.modules():
        norm.momentum = 1.0
    network.training_outputs(*(255 * torch.rand(2, 1, 64, 128, 3)), 32)
    path = tmp_path_factory.mktemp("paper") / "small.pt"
    save_checkpoint(path, network, [])
    return path, network.eval()


@pytest.mark.parametrize(("error", "bad"), [(0, (0, 0, 0, 0)), (2.6, (100, 100, 0, 0)), (10, (100, 100, 100, 100))])
def test_the_table_and_the_json_give_the_papers_metrics(tmp_path, capsys, error, bad):
    report = evaluate(kitti2015(tmp_path, label=20 + error))
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith(("gwcnet-rt", "SGBM"))]
    assert [model["name"] for model in report["models"]] == ["gwcnet-rt", "SGBM"]
    figures = [list(model[part].values()) for part in ("dense", "kept") for model in report["models"]]
    for row, (epe, *shares) in zip(rows, figures, strict=True):
        assert epe == pytest.approx(error, abs=0.25)
        assert shares == pytest.approx(bad, abs=2)
        assert [float(word) for word in row[1:6]] == pytest.approx([epe, *shares], abs=0.006)


def test_kittis_occluded_labels_are_preferred_and_named(tmp_path, capsys):
    assert evaluate(kitti2015(tmp_path, labels="disp_noc_0"))["models"][0]["dense"]["D1"] < 1
    assert "KITTI 2015, 1 labelled pairs, scored on disp_noc_0" in capsys.readouterr().out
    assert evaluate(kitti2015(tmp_path, label=30))["models"][0]["dense"]["D1"] > 99
    assert "scored on disp_occ_0" in capsys.readouterr().out


def test_pairs_out_of_range_are_skipped_and_counted(tmp_path, capsys):
    plain_folder(tmp_path, [30], label=200)
    assert main(["eval", str(tmp_path)]) == 1
    assert "No pair has a tenth of its truth" in capsys.readouterr().err
    assert evaluate(plain_folder(tmp_path, [20]))["skipped"] == ["030"]
    assert "1 labelled pairs, scored on disparity; 1 more skipped" in capsys.readouterr().out


def test_error_maps_show_too_far_in_blue(tmp_path):
    evaluate(kitti2015(tmp_path, label=30), "--error-maps", tmp_path / "maps")
    for model in ("1_gwcnet-rt", "2_SGBM"):
        picture = cv2.imread(str(tmp_path / "maps" / model / "000000_10.png"))
        assert (picture[48, 10].tolist(), picture[48, 160].tolist()) == ([0, 0, 0], [255, 0, 0])


def test_the_papers_networks_get_the_authors_split_and_padding(tmp_path, small_paper_network):
    import torch

    path, network = small_paper_network
    report = evaluate(kitti2015(tmp_path, [0, 1]), "--model", path, "--model", "gwcnet-rt", "--disparity-range", 32)
    paper, realtime, _ = report["models"]
    assert (report["split"], list(paper["pairs"]), list(realtime["pairs"])) == ("val", ["000001_10"], ["000001_10"])
    assert "PyTorch" in paper["description"]
    assert realtime["dense"]["EPE"] < 0.2

    def normalised(folder):
        image = torch.from_numpy(cv2.imread(str(tmp_path / "training" / folder / "000001_10.png"))[..., ::-1].copy())
        image = (image.permute(2, 0, 1)[None] - network.mean) / network.std
        return torch.nn.functional.pad(image, (0, 1248 - 320, 384 - 96, 0))

    with torch.no_grad():
        authors = network.heads(normalised("image_2"), normalised("image_3"), 32)[-1][0, -96:, 40:320]
    assert paper["dense"]["EPE"] == pytest.approx((authors - 20).abs().mean().item(), abs=0.01)


def test_scene_flow_is_scored_on_the_bottom_of_its_test_pairs(tmp_path):
    for part in ("TRAIN", "TEST"):
        views = (f"frames_finalpass/{part}/A/0/{side}/6.png" for side in ("left", "right"))
        write_pair(tmp_path, *views, f"disparity/{part}/A/0/left/6.pfm", size=(540, 96))
    report = evaluate(tmp_path, "--error-maps", tmp_path / "maps")
    assert list(report["models"][0]["pairs"]) == ["TEST/A/0/6"]
    assert cv2.imread(str(tmp_path / "maps/1_gwcnet-rt/TEST/A/0/6.png")).shape == (512, 96, 3)


def test_a_submission_has_a_dense_16_bit_file_for_each_test_pair(tmp_path, capsys):
    command = ["eval", str(kitti2015(tmp_path)), "--submission", str(tmp_path / "upload")]
    assert main(command) == 1
    assert "no test pairs" in capsys.readouterr().err
    kitti2015(tmp_path, [0, 7], part="testing", shift=31)
    assert main(command) == 0
    assert sorted(path.name for path in tmp_path.glob("upload/disp_0/*")) == ["000000_10.png", "000007_10.png"]
    steps = cv2.imread(str(tmp_path / "upload/disp_0/000007_10.png"), cv2.IMREAD_UNCHANGED)
    assert (steps.dtype, steps.shape, steps.all()) == (np.uint16, (96, 320), True)
    assert np.median(steps) / 256 == pytest.approx(31, abs=0.2)
    assert main(command) == 1
    assert "not an empty folder" in capsys.readouterr().err


def test_eval_names_what_is_missing(tmp_path, capsys):
    assert main(["eval", str(tmp_path)]) == 1
    assert "No stereo pairs" in capsys.readouterr().err
    (kitti2015(tmp_path) / "training/image_3/000000_10.png").unlink()
    assert main(["eval", str(tmp_path)]) == 1
    assert "image_3/000000_10.png is missing" in capsys.readouterr().err


def test_a_report_replaces_only_an_earlier_report(tmp_path, capsys):
    plain_folder(tmp_path, [20])
    pairs, line = tmp_path / "list.txt", "left/020.png right/020.png disparity/020.pfm"
    pairs.write_text(line)
    assert main(["eval", str(pairs), "--json", str(pairs)]) == 1
    assert (pairs.read_text(), "no earlier report" in capsys.readouterr().err) == (line, True)
    assert [main(["eval", str(pairs), "--json", str(tmp_path / "a.json")]) for _ in range(2)] == [0, 0]
