import logging
import sys

import pytest

from gwcnet_ros import StereoMatcher
from gwcnet_ros.errors import BackendError
from gwcnet_ros.runtime.model import open_model


@pytest.fixture
def uninstall(monkeypatch):
    def hide(*names):
        for name in names:
            monkeypatch.delitem(sys.modules, f"gwcnet_ros.runtime.{name}_backend", raising=False)
            monkeypatch.setitem(sys.modules, name, None)

    return hide


def test_auto_takes_openvino_on_a_cpu(uninstall):
    uninstall("tensorrt")
    assert StereoMatcher().backend.name == "openvino"


def test_auto_goes_on_to_torch_and_says_why(uninstall, caplog):
    pytest.importorskip("torch")
    uninstall("tensorrt", "openvino")
    with caplog.at_level(logging.INFO, "gwcnet_ros"):
        assert StereoMatcher().backend.name == "torch"
    assert "openvino cannot start" in caplog.text


def test_a_named_back_end_never_falls_back(uninstall):
    uninstall("openvino")
    with pytest.raises(BackendError, match="pip install openvino"):
        StereoMatcher(backend="openvino")


def test_with_no_back_end_one_error_gives_every_remedy(uninstall):
    uninstall("tensorrt", "openvino", "torch")
    with pytest.raises(BackendError, match=r"No back end.*pip install openvino.*pip install torch"):
        StereoMatcher()


def test_a_bare_checkpoint_runs_on_torch_and_the_log_gives_the_export_line(caplog):
    pytest.importorskip("torch")
    weights = open_model("gwcnet-rt").weights
    with caplog.at_level(logging.INFO, "gwcnet_ros"):
        assert StereoMatcher(weights).backend.name == "torch"
    assert f"gwcnet export {weights} --out" in caplog.text
