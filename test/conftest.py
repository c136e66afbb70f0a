import logging
import os
import sys

import pytest
from hypothesis import settings

from gwcnet_ros import StereoMatcher
from gwcnet_ros.ros.harness.isolation import isolate_dds
from gwcnet_ros.runtime.privacy import block_analytics

isolate_dds()
block_analytics()
# Otherwise an int in a float field silently arrives as about 0.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def matcher():
    return StereoMatcher()


@pytest.fixture(scope="session")
def authors_checkpoint(tmp_path_factory):
    """gwcnet-gc with seeded weights, in the authors' layout."""
    import seeded
    import torch

    path = tmp_path_factory.mktemp("authors") / "gc.ckpt"
    weights = {f"module.{key}": value for key, value in seeded.weights("gc").items()}
    torch.save({"epoch": 15, "model": weights, "optimizer": {}}, path)
    return path


@pytest.fixture(autouse=True)
def restore_logging():
    """The command line takes over the package's logger."""
    yield
    logger = logging.getLogger("gwcnet_ros")
    logger.handlers, logger.propagate = [], True


@pytest.fixture
def trt(monkeypatch, tmp_path):
    """Installs a fake TensorRT and CUDA, with an empty engine cache."""
    import fake_gpu

    modules = fake_gpu.as_modules()
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return modules["tensorrt"]


@pytest.fixture
def robot():
    rclpy = pytest.importorskip("rclpy")
    from dds import Robot

    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    robot = Robot()
    yield robot
    robot.close()
    rclpy.shutdown()
