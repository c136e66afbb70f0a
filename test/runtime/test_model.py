import json
import shutil

import pytest

from gwcnet_ros import StereoMatcher
from gwcnet_ros.errors import ModelError
from gwcnet_ros.runtime.model import open_model, shipped_models


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped_models()["gwcnet-rt"], tmp_path / "model")


def test_shipped_models_are_small_and_hold_no_path_of_the_exporting_machine():
    files = list(shipped_models()["gwcnet-rt"].parent.glob("*/*"))
    assert 0 < sum(file.stat().st_size for file in files) < 20e6
    assert not [
        file for file in files for trace in (b"site-packages", b"/tmp/", b"/home/") if trace in file.read_bytes()
    ]


def test_a_missing_model_lists_the_shipped_ones():
    with pytest.raises(ModelError, match=r"No model 'gwcnet-gc'.*gwcnet-rt"):
        StereoMatcher("gwcnet-gc")


@pytest.mark.parametrize("damage", ["flipped", "cut", "deleted"])
def test_a_damaged_graph_is_named(folder, damage):
    graph = folder / "fp32.onnx"
    content = bytearray(graph.read_bytes())
    content[len(content) // 2] ^= 1
    graph.write_bytes(content[: 1000 if damage == "cut" else None])
    if damage == "deleted":
        graph.unlink()
    with pytest.raises(ModelError, match=r"fp32\.onnx.*Copy the whole model folder"):
        StereoMatcher(folder, "openvino", precision="fp32")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "damaged"), ("[]", "damaged"), ('{"format_version": 1}', "damaged"), ('{"format_version": 2}', "newer")],
)
def test_a_bad_manifest_is_named(folder, text, cause):
    (folder / "model.json").write_text(text)
    with pytest.raises(ModelError, match=cause):
        open_model(str(folder))


def test_a_manifest_saved_by_a_windows_editor_still_opens(folder):
    manifest = folder / "model.json"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert vars(open_model(str(folder))) == vars(open_model("gwcnet-rt")) | {"path": folder}


def test_a_graph_of_one_range_serves_smaller_ones_and_refuses_larger(folder):
    manifest = folder / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"disparity_range": 96}))
    assert open_model(str(folder)).range_for(64) == 96
    with pytest.raises(ModelError, match="--disparity-range 128"):
        open_model(str(folder)).range_for(128)
