"""Files that users stored must open in every later release. These are of a tiny network; never regenerate them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from gwcnet_ros import StereoMatcher
from gwcnet_ros.cli.main import main
from gwcnet_ros.network.checkpoints import load_checkpoint
from gwcnet_ros.ros.launch.parameter_file import read_parameters
from gwcnet_ros.settings import NodeSettings

VERSIONS = pytest.mark.parametrize("stored", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name)


@VERSIONS
@pytest.mark.parametrize(("name", "backend"), [("model", "openvino"), ("model", "torch"), ("run/last.pt", "torch")])
def test_a_model_gives_what_it_gave(stored, name, backend):
    expected = np.load(stored / "expected.npz")
    result = StereoMatcher(stored / name, backend, 32, precision="fp32")(expected["left"], expected["right"])
    assert np.abs(result.disparity - expected["disparity"]).mean() < 0.01


@VERSIONS
def test_a_stopped_run_goes_on_to_its_end(stored, tmp_path):
    run = shutil.copytree(stored / "run", tmp_path / "run")
    assert (
        main(["train", str(run / "resolved.yaml"), "--out", str(run), "--resume", "--workers", "0", "--no-export"]) == 0
    )
    before, after = (load_checkpoint(folder / "last.pt") for folder in (stored / "run", run))
    assert (before.run["step"], after.run["step"]) == (60, 62)
    change = (after.network.describe.weight - before.network.describe.weight).abs().max()
    assert 0 < change < 0.01


@VERSIONS
def test_a_parameter_file_keeps_every_value(stored):
    (section,) = yaml.safe_load((stored / "parameters.yaml").read_text()).values()
    settings = NodeSettings.from_values(read_parameters(stored / "parameters.yaml", "/stereo/stereo_node"))
    assert section["ros__parameters"].items() <= vars(settings).items()
