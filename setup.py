"""Serves both pip and colcon. Metadata stays here because colcon cannot read all of pyproject's."""

from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "gwcnet_ros"
MANIFEST = ElementTree.parse(Path(__file__).with_name("package.xml"))

CPU = ["openvino>=2025.4"]
# On a robot these come from the system, and pip must not replace them.
DESKTOP = [*CPU, "opencv-python-headless>=4.5", "scikit-image", "pillow", "PyYAML", "tqdm"]
ROS = ["ros-jazzy-rclpy[fastrtps]", "ros-jazzy-sensor-msgs", "ros-jazzy-stereo-msgs", "ros-jazzy-diagnostic-msgs"]
BAG = [*DESKTOP, "rosbags>=0.11,<0.12"]
TRAIN = [*DESKTOP, "torch>=2.9", "numba", "omegaconf", "tensorboard", "onnx", "onnxscript", "onnxruntime", "nncf"]
CHECKS = ["pytest", "pytest-xdist", "hypothesis", "ruff", "mypy", "import-linter", "types-PyYAML", "types-tqdm"]

setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "models/*/*", "ros/harness/*.xml", "training/recipes/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.*")),
        *((f"share/{NAME}/{Path(folder)}", glob(f"{folder}*.*")) for folder in glob("config/**/", recursive=True)),
        (f"lib/{NAME}", glob("scripts/*")),
    ],
    install_requires=["numpy"],
    extras_require={
        "cpu": CPU,
        "cuda12": [*CPU, "cuda-bindings>=12.8,<13", "tensorrt-cu12>=10.3; platform_machine == 'x86_64'"],
        "cuda13": [*CPU, "cuda-bindings>=13,<14", "tensorrt-cu13; platform_machine == 'x86_64'"],
        "desktop": DESKTOP,
        "bag": BAG,
        "ros": DESKTOP + ROS,
        "train": TRAIN,
        "test": TRAIN + BAG + CHECKS,
    },
    entry_points={"console_scripts": [f"gwcnet = {NAME}.cli.main:main"]},
    zip_safe=False,
)
