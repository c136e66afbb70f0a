import re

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
