"""Finds an NVIDIA GPU without any library, and words the install line that suits this machine."""

import platform
import re
import sys
from pathlib import Path

ROOT = Path("/")
FIRST_CUDA_13_JETSON_RELEASE, FIRST_CUDA_13_DRIVER = 38, 580
_GPU_FILES = ("dev/nvidia0", "dev/nvhost-gpu", "dev/nvgpu", "etc/nv_tegra_release", "usr/lib/wsl/lib/libcuda.so")


def pip_install(packages: str) -> str:
    if sys.prefix != sys.base_prefix:
        return f"`pip install {packages}`"
    # Ubuntu 24.04 refuses a plain `pip install`, and 22.04's pip knows the variable but not the flag.
    return f"`PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user {packages}`"


def has_nvidia_gpu() -> bool:
    cards = (device for device in ROOT.glob("sys/bus/pci/devices/*") if _text(device / "class").startswith("0x03"))
    return any((ROOT / name).exists() for name in _GPU_FILES) or any(
        "0x10de" in _text(card / "vendor") for card in cards
    )


def tensorrt_remedy(error: str) -> str:
    if "libnvdla" in error:
        return "Run `sudo apt install nvidia-l4t-dla-compiler`, which some JetPack 6 images lack"
    if jetson := re.match(r"# R(\d+)", _text(ROOT / "etc/nv_tegra_release")):
        bindings = pip_install(_bindings(int(jetson[1]) >= FIRST_CUDA_13_JETSON_RELEASE))
        return f"On JetPack 6.1 or later, run `sudo apt install python3-libnvinfer` and {bindings}"
    driver = re.search(r"\s(\d{3,})\.\d", _text(ROOT / "proc/driver/nvidia/version"))
    if not driver and platform.machine() != "x86_64":
        return "It needs a Jetson, or an NVIDIA GPU and its driver"
    cuda_13 = bool(driver and int(driver[1]) >= FIRST_CUDA_13_DRIVER)
    packages = pip_install(f"tensorrt-cu{13 if cuda_13 else 12} {_bindings(cuda_13)}")
    return f"Run {packages}" if driver else f"It needs an NVIDIA GPU, its driver and {packages}"


def _bindings(cuda_13: bool) -> str:
    return '"cuda-bindings>=13,<14"' if cuda_13 else '"cuda-bindings<13"'


def _text(path: Path) -> str:
    return path.read_text() if path.is_file() else ""
