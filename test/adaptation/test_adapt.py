import shutil

import cv2
import numpy as np
import pytest
from in_bags import frames, write_bag
from on_disk import plain_folder
from rigs import plane, texture

from gwcnet_ros import StereoMatcher
from gwcnet_ros.cli.main import main

torch = pytest.importorskip("torch")

from gwcnet_ros.errors import ModelError  # noqa: E402
from gwcnet_ros.network.checkpoints import load_checkpoint, save_checkpoint  # noqa: E402
from gwcnet_ros.runtime.model import open_model  # noqa: E402
from gwcnet_ros.training.abilities import check_abilities  # noqa: E402
from gwcnet_ros.training.cropping import cut_sample  # noqa: E402
from gwcnet_ros.training.recipe import Crop  # noqa: E402
from gwcnet_ros.training.samples import UNMATCHABLE  # noqa: E402

SHORT = ["--workers", "0", "--set", "steps=4", "crops=[{height: 64, width: 128, disparity_range: 32, batch: 2}]"]


@pytest.mark.slow
def test_a_bag_becomes_a_model_a_verdict_and_pictures(tmp_path, capsys):
    scenes = [plane(12 + seed, 320, 240, texture(240, 360, seed)) for seed in range(7)]
    bag = write_bag(tmp_path / "in", [each for n, views in enumerate(scenes) for each in frames(views, 1, first=n)])
    command = ["adapt", str(bag), "--out", str(out := tmp_path / "out"), "--disparity-range", "32", *SHORT]
    assert main(command) == 0
    report = capsys.readouterr().out
    assert np.median(np.load(out / "pairs/disparity/06.npy")) == pytest.approx(18, abs=0.2)
    assert np.median(StereoMatcher(out / "model")(*plane()).disparity) == pytest.approx(25, abs=0.2)
    assert load_checkpoint(out / "last.pt").history[-1]["data"][0]["pairs"] == 2 * 5
    assert [cv2.imread(str(path)).shape for path in out.glob("pictures/*")] == [(3 * 240, 320, 3)] * 2

    assert main(command) == 1
    assert "--resume" in capsys.readouterr().err
    assert main([*command, "--resume"]) == 0
    assert capsys.readouterr().out.endswith(report[report.index("On 2 pairs") :])


def test_doubted_pixels_teach_low_confidence_and_keep_their_guess():
    truth, doubt = np.full((32, 64), 4, np.float32), np.zeros((32, 64), np.uint8)
    truth[:, 40:], doubt[:, 30:50] = np.nan, 1
    sample = cut_sample(np.random.default_rng(0), doubt, doubt, truth, Crop(32, 64), False, doubt)
    np.testing.assert_array_equal(sample.disparity[0, [20, 35, 45, 55]], [4, 4, UNMATCHABLE, np.nan])
    assert sample.seen[0, [20, 35, 45, 55]].tolist() == [True, False, False, False]


@pytest.mark.parametrize(("trust", "lost"), [(9, "rail reads as free space.*blind view.*are wrong"), (-9, "pole")])
def test_a_model_that_has_lost_an_ability_is_refused(tmp_path, trust, lost):
    network = load_checkpoint(open_model("gwcnet-rt").weights).network
    network.upsampler.trust.bias.data += trust
    save_checkpoint(tmp_path / "spoilt.pt", network, [])
    with pytest.raises(ModelError, match=lost):
        check_abilities("gwcnet-rt", str(tmp_path / "spoilt.pt"))


def test_finetune_exports_no_such_model_and_sends_unlabelled_pairs_to_adapt(tmp_path, capsys):
    data = plain_folder(tmp_path / "data", (8, 9), label=30)
    command = ["train", "finetune", "--data", str(data), *SHORT, "procedural_share=0", "warmup_steps=0"]
    assert main([*command, "learning_rate=0.2", "--out", str(tmp_path / "run")]) == 1
    assert "not safe to steer by" in capsys.readouterr().err
    assert not (tmp_path / "run/model").exists()
    shutil.rmtree(data / "disparity")
    assert main([*command, "--out", str(tmp_path / "other")]) == 1
    assert "gwcnet adapt" in capsys.readouterr().err
