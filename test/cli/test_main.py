import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import gwcnet_ros
from gwcnet_ros.cli.main import COMMANDS, main


def test_help_imports_no_heavy_library():
    code = "import sys; from gwcnet_ros.cli.main import build_parser; build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "argparse" in loaded
    assert not {"numpy", "cv2", "torch", "rclpy"} & set(loaded)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"gwcnet {command}" in capsys.readouterr().out


def test_a_bad_setting_is_one_line(capsys):
    assert main(["bench", "--threads", "many"]) == 1
    assert capsys.readouterr().err == "error: `threads` must be a whole number from 0 to 1024, not 'many'.\n"


def test_a_missing_library_names_the_extra(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "gwcnet_ros.export.model_folder", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["export", "a.pt", "--out", "b"]) == 1
    assert 'needs torch. In a clone of gwcnet_ros, run `pip install ".[train]"`' in capsys.readouterr().err


def test_the_version_is_the_packages():
    assert gwcnet_ros.__version__ == ElementTree.parse(Path(__file__).parents[2] / "package.xml").findtext("version")
