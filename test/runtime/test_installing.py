import sys

import pytest

from gwcnet_ros import StereoMatcher
from gwcnet_ros.runtime import installing

NVRM = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {}  Release Build\nGCC version:  gcc version 13.3.0"
CARD = {"sys/bus/pci/devices/a/class": "0x030000\n", "sys/bus/pci/devices/a/vendor": "0x10de\n"}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(installing, "ROOT", tmp_path)
    monkeypatch.setitem(sys.modules, "tensorrt", None)

    def lay_out(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return lay_out


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"etc/nv_tegra_release": "# R36 (release), REVISION: 4.3"}, 'install "cuda-bindings<13"'),
        ({"etc/nv_tegra_release": "# R38 (release), REVISION: 2.0"}, 'install "cuda-bindings>=13,<14"'),
        (CARD | {"proc/driver/nvidia/version": NVRM.format("550.54.14")}, 'tensorrt-cu12 "cuda-bindings<13"'),
        (CARD | {"proc/driver/nvidia/version": NVRM.format("580.65.06")}, 'tensorrt-cu13 "cuda-bindings>=13,<14"'),
        (CARD, "its driver"),
    ],
)
def test_an_unused_gpu_is_a_standing_warning_with_the_right_install_line(machine, monkeypatch, files, line):
    machine(files)
    monkeypatch.setattr(sys, "base_prefix", "elsewhere")
    (warning,) = StereoMatcher().backend.warnings
    assert warning.startswith("This machine's NVIDIA GPU is not used. tensorrt cannot start")
    assert line in warning
    assert StereoMatcher(backend="openvino").backend.warnings == ()


def test_other_hardware_raises_no_warning(machine):
    machine(CARD | {"sys/bus/pci/devices/a/class": "0x060400\n"})
    assert StereoMatcher().backend.warnings == ()


def test_a_driver_that_is_too_old_is_the_stated_cause(machine, trt):
    machine(CARD)
    trt.cuda.failing = ("cuInit", 1)
    assert "cuInit failed" in StereoMatcher().backend.warnings[0]


def test_the_system_python_gets_a_line_that_pep_668_accepts(monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", sys.prefix)
    assert installing.pip_install("a") == "`PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user a`"


def test_a_jetson_without_the_dla_compiler_is_told_its_package():
    error = "libnvdla_compiler.so: cannot open shared object file"
    assert "nvidia-l4t-dla-compiler" in installing.tensorrt_remedy(error)


def test_an_arm_board_without_a_gpu_is_told_to_install_nothing(machine, monkeypatch):
    monkeypatch.setattr(installing.platform, "machine", lambda: "aarch64")
    assert "install" not in installing.tensorrt_remedy("No module named 'tensorrt'")
