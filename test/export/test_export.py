import json
import sys
from pathlib import Path

import numpy as np
import pytest
from on_disk import plain_folder
from rigs import calibrated_plane

from gwcnet_ros import StereoMatcher
from gwcnet_ros.cli.main import main
from gwcnet_ros.ros.harness.listener import float_pixels
from gwcnet_ros.runtime.model import open_model


def training_command(tmp_path):
    data = plain_folder(tmp_path / "data", [20, 30])
    return ["train", "finetune", "--data", str(data), "--out", str(tmp_path / "run"), "--set", "steps=3"]


def test_from_training_to_the_node(tmp_path, capsys, robot):
    assert main(training_command(tmp_path)) == 0
    model = tmp_path / "run/model"
    assert f"model:={model}" in capsys.readouterr().out

    files = {"model.json", "weights.pt", "fp32.onnx", "fp16.onnx", "int8.onnx"}
    assert {path.name for path in model.iterdir()} == files
    assert json.loads((model / "model.json").read_text())["training"][-1]["step"] == 3
    for place in (Path(__file__).parents[2], tmp_path):
        assert not [name for name in files if str(place).encode() in (model / name).read_bytes()]

    pair, listener = calibrated_plane(), robot.listen(["disparity"])
    robot.start_stereo(StereoMatcher(model, "openvino", precision="fp32"))
    robot.play(pair)
    robot.until(lambda: listener.has_everything)
    published = float_pixels(listener.latest["disparity"].image)
    valid = published >= 0
    trained, shipped = (
        StereoMatcher(name, "torch")(*pair[:2]).disparity for name in (tmp_path / "run/last.pt", "gwcnet-rt")
    )
    assert valid.mean() > 0.9
    assert np.median(published[valid]) == pytest.approx(25, abs=0.2)
    assert np.abs(published - trained)[valid].mean() < 0.1 * np.abs(published - shipped)[valid].mean()
    assert np.abs(StereoMatcher(model, "openvino")(*pair[:2]).disparity - trained)[valid].mean() < 0.15


def test_training_alone_needs_no_export_tools(tmp_path, capsys, monkeypatch):
    for name in ("gwcnet_ros.export.model_folder", "gwcnet_ros.export.graphs"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    for name in ("onnx", "openvino"):
        monkeypatch.setitem(sys.modules, name, None)
    assert main([*training_command(tmp_path), "--workers", "0", "--no-export"]) == 0
    assert f"`gwcnet export {tmp_path}/run/last.pt --out {tmp_path}/run/model`" in capsys.readouterr().out


def test_export_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["export", "gwcnet-rt", "--out", str(tmp_path)]) == 1
    assert "not an empty folder" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_failed_export_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "gwcnet_ros.export.model_folder._write", lambda checkpoint, folder, settings: (folder / "a").touch() or 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        main(["export", str(open_model("gwcnet-rt").weights), "--out", str(tmp_path / "model")])
    assert not list(tmp_path.iterdir())
