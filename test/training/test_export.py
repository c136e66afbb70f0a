import json
from pathlib import Path

import numpy as np
import pytest
from rigs import plane

from gwcnet_ros import StereoMatcher
from gwcnet_ros.cli.main import main
from gwcnet_ros.runtime.model import open_model


def test_train_export_and_match(tmp_path):
    small = ["start_from=gwcnet-rt", "steps=2", "crops=[{batch: 2}]"]
    assert main(["train", "gwcnet-rt", "--out", str(tmp_path / "run"), "--workers", "1", "--set", *small]) == 0
    assert main(["export", str(tmp_path / "run/last.pt"), "--out", str(tmp_path / "model")]) == 0

    files = {"model.json", "weights.pt", "fp32.onnx", "fp16.onnx", "int8.onnx"}
    assert {path.name for path in (tmp_path / "model").iterdir()} == files
    assert json.loads((tmp_path / "model/model.json").read_text())["training"][-1]["step"] == 2
    source = str(Path(__file__).parents[2]).encode()
    assert not [name for name in files if source in (tmp_path / "model" / name).read_bytes()]
    views = plane(25, 300, 100)
    expected = StereoMatcher(tmp_path / "run/last.pt")(*views).disparity
    for precision, gap in (("fp32", 0.01), ("auto", 0.25)):
        assert (
            np.abs(
                StereoMatcher(tmp_path / "model", "openvino", precision=precision)(*views).disparity - expected
            ).mean()
            < gap
        )


def test_export_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["export", "gwcnet-rt", "--out", str(tmp_path)]) == 1
    assert "not empty" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_failed_export_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "gwcnet_ros.training.export._write", lambda checkpoint, folder, settings: (folder / "a").touch() or 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        main(["export", str(open_model("gwcnet-rt").weights), "--out", str(tmp_path / "model")])
    assert not list(tmp_path.iterdir())
