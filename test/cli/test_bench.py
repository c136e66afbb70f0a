import re
import subprocess
import sys

import pytest

from gwcnet_ros.cli.main import main


def row(text, name):
    return [float(word) for word in re.search(rf"^{name} +([\d. ]+)$", text, re.MULTILINE)[1].split()]


def test_bench_reports_every_contender_with_consistent_ratios(capsys):
    assert main(["bench", "--size", "320x240", "--disparity-range", "50", "--repeats", "2"]) == 0
    text = capsys.readouterr().out
    assert "320x240, range 64" in text
    for name in ("SGBM", "SGBM 3WAY", "StereoBM", "gwcnet, one thread"):
        milliseconds, ratio = row(text, name)
        assert ratio == pytest.approx(milliseconds / row(text, "gwcnet")[0], rel=0.1, abs=0.05)


def test_bench_times_the_real_node_beside_the_matcher():
    pytest.importorskip("rclpy")
    command = [sys.executable, "-m", "gwcnet_ros", "bench", "--node", "--colour", "--size", "320x240", "--repeats", "3"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = {name: float(value) for name, value in re.findall(r"^  ([a-z ]+?) +(-?[\d.]+) ", text, re.MULTILINE)}
    assert figures["added by node"] == pytest.approx(figures["node"] - figures["bare matcher"], abs=0.11)
    assert min(figures[name] for name in ("node", "bare matcher", "end to end", "first frame")) > 0
    assert 50 < figures["resident memory"] < 400
