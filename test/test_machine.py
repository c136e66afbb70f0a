import os

import pytest

from gwcnet_ros import machine


@pytest.mark.parametrize(
    ("files", "quota", "cores"),
    [
        ({"cpu.max": "max 100000"}, 0, 16),
        ({"cpu.max": "150000 100000"}, 2, 2),
        ({"cpu.max": "6400000 100000"}, 0, 16),
        ({"robot.slice/cpu.max": "300000 100000", "robot.slice/stereo.service/cpu.max": "max 100000"}, 3, 3),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 0, 16),
    ],
)
def test_a_cpu_quota_limits_the_cores(tmp_path, monkeypatch, files, quota, cores):
    for name, text in (files | {"own": "0::/robot.slice/stereo.service"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUP", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    assert (machine.cpu_quota(), machine.available_cores()) == (quota, cores)
