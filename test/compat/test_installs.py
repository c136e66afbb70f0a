"""Installs the committed tree in the ways that users do, each into a new environment, and runs it there."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
needs_ros_wheels = pytest.mark.skipif(platform.machine() != "x86_64", reason="the ROS wheels exist for x86-64 only")
# What tells a child Python about this environment.
INHERITED = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "VIRTUAL_ENV", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
CLEAN = {name: value for name, value in os.environ.items() if name not in INHERITED}
LAYOUT = [
    "share/ament_index/resource_index/packages/gwcnet_ros",
    "share/gwcnet_ros/package.xml",
    "share/gwcnet_ros/launch/stereo.launch.py",
    "share/gwcnet_ros/launch/stereo_image_proc.launch.py",
    "share/gwcnet_ros/config/stereo.rviz",
    "share/gwcnet_ros/config/cameras/zed.yaml",
    "share/gwcnet_ros/config/nav2/voxel_layer.yaml",
    "share/gwcnet_ros/config/simulation/boards.jpg",
    "share/gwcnet_ros/launch/octomap.launch.yaml",
    "lib/gwcnet_ros/stereo_node",
    "lib/gwcnet_ros/sample_player",
]


def run(*command, cwd, **variables):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=CLEAN | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def new_environment(folder, *requirements, python=sys.executable):
    run(python, "-m", "venv", folder / "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", "--quiet", "--no-compile", *requirements, cwd=folder)
    return folder / "venv"


def check_demo(report, folder):
    assert float(re.search(r"valid +([\d.]+)%", report)[1]) > 75
    assert float(re.search(r"error +([\d.]+) px", report)[1]) < 0.8
    assert (folder / "gwcnet_demo/cloud.ply").stat().st_size > 3e6


def check_layout(prefix):
    assert [name for name in LAYOUT if not (prefix / name).is_file()] == []
    assert os.access(prefix / "lib/gwcnet_ros/stereo_node", os.X_OK)


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "src/gwcnet_ros", cwd=tmp_path)
    return tmp_path / "src/gwcnet_ros"


@needs_ros_wheels
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_a_pip_install(tmp_path, clone, source):
    url = f"git+file://localhost{clone}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", clone, cwd=tmp_path)
        url = next(tmp_path.glob("*.whl")).as_uri()
    venv = new_environment(tmp_path, f"gwcnet_ros[ros] @ {url}")
    shutil.rmtree(clone)
    check_layout(venv)
    assert "torch" not in run(venv / "bin/pip", "list", cwd=tmp_path)
    check_demo(run(venv / "bin/gwcnet", "demo", "--seconds", "1", cwd=tmp_path), tmp_path)


@needs_ros_wheels
def test_the_demo_runs_from_a_colcon_build(tmp_path, clone):
    colcon = ["colcon-core", "colcon-ros", "colcon-bash", "colcon-recursive-crawl", "setuptools<80"]
    venv = new_environment(tmp_path, f"{clone}[ros]", *colcon)
    run(venv / "bin/pip", "uninstall", "--yes", "gwcnet_ros", cwd=tmp_path)
    run("git", "clean", "-dfx", cwd=clone)
    for flags in ([], ["--symlink-install"]):
        run(venv / "bin/colcon", "build", "--base-paths", "src", *flags, cwd=tmp_path)
        check_layout(tmp_path / "install/gwcnet_ros")
        shell = ". venv/bin/activate && . install/setup.bash && gwcnet demo --seconds 1"
        check_demo(run("bash", "-c", shell, cwd=tmp_path), tmp_path)
        for made in ("build", "install", "gwcnet_demo"):
            shutil.rmtree(tmp_path / made)


def python_3_10():
    pyenv = sorted(Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/3.10.*/bin/python"))
    return next(iter(pyenv), None) or shutil.which("python3.10")


@pytest.mark.skipif(not python_3_10(), reason="needs Python 3.10")
def test_the_core_works_with_the_libraries_of_ubuntu_22_04(tmp_path, clone):
    system = ["numpy==1.21.5", "opencv-python-headless==4.5.4.60", "scikit-image==0.19.2", "scipy==1.8.0"]
    for_tests = ["pytest", "hypothesis", "omegaconf"]
    venv = new_environment(tmp_path, f"{clone}[bag]", *system, *for_tests, python=python_3_10())
    suites = [
        "stereo",
        "streams",
        "evaluation",
        "runtime",
        "test_settings.py",
        "offline",
        "rig",
        "navigation",
        "cli/test_bench.py",
        "cli/test_evaluate.py",
    ]
    paths = [clone / "test" / suite for suite in suites]
    needs_onnx = clone / "test/runtime/tensorrt/test_graphs.py"
    report = run(venv / "bin/pytest", "-q", *paths, "--ignore", needs_onnx, cwd=tmp_path)
    assert int(re.search(r"(\d+) passed", report)[1]) > 200
