import pytest

from gwcnet_ros import StereoMatcher
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.runtime.selftest import self_test


@pytest.mark.parametrize(
    ("height", "width", "disparity_range"),
    [
        (32, 32, 16),
        (32, 32, 1024),
        (32, 1024, 192),
        (512, 32, 64),
        (256, 320, 32),
        (480, 864, 192),
        (736, 1280, 512),
        (96, 2048, 1024),
    ],
)
def test_a_sound_model_passes_at_any_size_and_range(height, width, disparity_range):
    backend = StereoMatcher(backend="openvino", disparity_range=disparity_range).backend
    assert self_test(backend, height, width, open_model("gwcnet-rt").self_test).median_error < 0.35
