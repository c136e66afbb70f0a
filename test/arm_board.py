"""An emulated Arm board: the host distribution's aarch64 Python under qemu, unpacked into a folder."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

# The part number and the further features of each.
PROCESSORS = {"cortex-a72": ("d08", ""), "cortex-a76": ("d0b", "atomics fphp asimdhp asimdrdm asimddp")}
WHEELS = ["numpy", "opencv-python-headless", "PyYAML", "pillow", "tqdm", "openvino"]


def why_not():
    if platform.machine() != "x86_64" or not shutil.which("apt-get"):
        return "emulating Arm needs Debian or Ubuntu on x86-64"
    return ""


class Board:
    def __init__(self, folder):
        self._root, self._site = folder / "arm64/root", folder / "site"
        self._unpack(folder / "arm64", "python3", "libstdc++6", "libgomp1")
        self._unpack(folder / "amd64", "qemu-user-static")
        self._qemu = min(path for path in folder.glob("amd64/root/usr/bin/qemu-aarch64*") if not path.is_symlink())
        self._python = (self._root / "usr/bin/python3").resolve()
        platforms = [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 36)]
        version = f"--python-version={self._python.name.removeprefix('python')}"
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:", version]
        subprocess.run([*pip, *platforms, "--platform=manylinux2014_aarch64", "-t", self._site, *WHEELS], check=True)

    def run(self, processor, *arguments):
        """Python's output."""
        self._describe(*PROCESSORS[processor])
        paths = os.pathsep.join(map(str, (Path(__file__).parents[1], self._site)))
        variables = {"PYTHONPATH": paths, "PYTHONPYCACHEPREFIX": str(self._site / "cache"), "OPENBLAS_NUM_THREADS": "1"}
        command = [self._qemu, "-L", self._root, "-cpu", processor, self._python, *arguments]
        return subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout

    def _describe(self, part, features):
        """Libraries choose their kernels by these files, and qemu would show them the host's."""
        fields = {"processor": 0, "Features": f"fp asimd cpuid {features}", "CPU implementer": "0x41"}
        fields |= {"CPU architecture": 8, "CPU variant": "0x0", "CPU part": f"0x{part}", "CPU revision": 0}
        cpu = "sys/devices/system/cpu/cpu0/regs/identification/midr_el1"
        files = {"proc/cpuinfo": "".join(f"{k}\t: {v}\n" for k, v in fields.items()), cpu: f"0x00000000410f{part}0"}
        for name, text in files.items():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            (self._root / name).write_text(text + "\n")

    @staticmethod
    def _unpack(folder, *packages):
        """With what they depend on, for the architecture that names the folder. The host is left as it is."""
        for name in ("lists/partial", "archives/partial", "root/usr/lib"):
            (folder / name).mkdir(parents=True)
        (folder / "root/lib").symlink_to("usr/lib")
        (folder / "status").touch()
        options = {"APT::Architecture": folder.name, "APT::Architectures": folder.name, "Debug::NoLocking": 1}
        options |= {"Dir::State": folder, "Dir::State::status": folder / "status", "Dir::Cache": folder}
        release = platform.freedesktop_os_release()
        if "UBUNTU_CODENAME" in release and folder.name == "arm64":  # Ubuntu keeps these on another server
            source = f"deb http://ports.ubuntu.com/ubuntu-ports {release['UBUNTU_CODENAME']} main universe\n"
            (folder / "sources.list").write_text(source)
            options |= {"Dir::Etc::sourcelist": folder / "sources.list", "Dir::Etc::sourceparts": "-"}
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--download-only", "--no-install-recommends", *packages], check=True)
        for package in folder.glob("archives/*.deb"):
            content = subprocess.run(["dpkg-deb", "--fsys-tarfile", package], check=True, capture_output=True).stdout
            subprocess.run(["tar", "-x", "--keep-directory-symlink", "-C", folder / "root"], input=content, check=True)
