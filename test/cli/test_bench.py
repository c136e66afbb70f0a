import re
import subprocess
import sys
from itertools import chain
from types import SimpleNamespace

import pytest

from gwcnet_ros.cli.main import main


def row(text, name):
    return [float(word) for word in re.search(rf"^{name} +([\d. ]+)$", text, re.MULTILINE)[1].split()]


def test_bench_gives_each_methods_median_time_and_its_ratio_to_ours(capsys, monkeypatch):
    durations = iter([9, 9, 9, 9, 9] + [0.01, 0.04, 0.02, 0.005, 0.015] * 2 + [1, 1, 1, 1, 1])
    clock = chain.from_iterable((0, duration) for duration in durations)
    monkeypatch.setattr("gwcnet_ros.evaluation.timing.time", SimpleNamespace(perf_counter=clock.__next__, sleep=float))
    assert main(["bench", "--size", "320x240", "--disparity-range", "50", "--repeats", "3"]) == 0
    text = capsys.readouterr().out
    assert "320x240, range 64" in text
    rows = [row(text, name) for name in ("gwcnet", "SGBM", "SGBM 3WAY", "StereoBM", "gwcnet, one thread")]
    assert rows == [[10, 1], [40, 4], [20, 2], [5, 0.5], [15, 1.5]]


def test_bench_times_the_real_node_beside_the_matcher():
    pytest.importorskip("rclpy")
    command = [sys.executable, "-m", "gwcnet_ros", "bench", "--node", "--colour", "--size", "320x240", "--repeats", "3"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = {name: float(value) for name, value in re.findall(r"^  ([a-z ]+?) +(-?[\d.]+) ", text, re.MULTILINE)}
    assert min(figures[name] for name in ("node", "bare matcher", "end to end", "first frame")) > 0
    assert 50 < figures["resident memory"] < 400
