"""The matcher, the pipeline and the self-test on emulated Arm processors."""

import json
from pathlib import Path

import numpy as np
import pytest
from arm_board import PROCESSORS, Board, why_not
from rooms import Mount, box, room, textured

from gwcnet_ros import Camera, StereoMatcher

pytestmark = pytest.mark.skipif(bool(why_not()), reason=why_not())
STORED = str(Path(__file__).parents[1] / "stored/version_1/model")
SHIPPED = ["gwcnet-rt", "gwcnet-hd"]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    return Board(tmp_path_factory.mktemp("arm"))


@pytest.mark.parametrize("processor", PROCESSORS)
def test_arm_gives_the_same_depth_without_reference_code(board, tmp_path, request, processor):
    mount = Mount(camera=Camera(192, 128, 200, 200, 96, 64))
    pair = mount.look(room(*box(1.6, 0, (0.3, 0.4, 0.5), textured(5))))[:2]
    np.save(tmp_path / "pair.npy", pair)
    models = [*SHIPPED, STORED if processor == "cortex-a72" else request.getfixturevalue("small_papers_model")]
    report = json.loads(board.run(processor, Path(__file__).with_name("on_arm.py"), tmp_path, *models))
    assert report["machine"] == "aarch64"
    for index, model in enumerate(models):
        kernels = [kernel for kind, kernel in report[model]["kernels"] if kind.lower().endswith("convolution")]
        assert len(kernels) > 10
        assert [kernel for kernel in kernels if "ref" in kernel] == [], model
        expected = StereoMatcher(model, disparity_range=32, precision="fp32")(*pair).disparity
        assert np.abs(np.load(tmp_path / f"{index}.npy") - expected).mean() < 0.01, model
    for model in SHIPPED:
        assert (report[model]["floor"], report[model]["nearest"]) == pytest.approx((0.4, 1.6), rel=0.08)


@pytest.fixture
def small_papers_model(tmp_path):
    import torch

    from gwcnet_ros.cli.main import main
    from gwcnet_ros.network.checkpoints import save_checkpoint
    from gwcnet_ros.network.variants import build_variant

    torch.manual_seed(0)
    network = build_variant("gwcnet-gc", {"feature_width": 4, "volume_width": 4, "groups": 4, "hourglasses": 1})
    for norm in network.modules():
        norm.momentum = 1.0
    network.training_outputs(*(255 * torch.rand(2, 1, 64, 128, 3)), 32)
    save_checkpoint(tmp_path / "small.pt", network, [])
    assert main(["export", str(tmp_path / "small.pt"), "--out", str(tmp_path / "gc"), "--disparity-range", "32"]) == 0
    return str(tmp_path / "gc")
