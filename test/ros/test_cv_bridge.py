"""We do not use cv_bridge, but our users do."""

import subprocess
import sys

import numpy as np
import pytest

from gwcnet_ros.ros.conversion import to_ros
from gwcnet_ros.streams import messages
from gwcnet_ros.streams.decoding import decode_image

# In another process, because a cv_bridge built for NumPy 1 can crash beside NumPy 2.
_probe = subprocess.run([sys.executable, "-c", "import cv_bridge.boost.cv_bridge_boost"], capture_output=True)
pytestmark = pytest.mark.skipif(_probe.returncode != 0, reason="cv_bridge comes only with a ROS distribution")
RGB = np.random.default_rng(0).integers(0, 256, (33, 47, 3), np.uint8)


@pytest.fixture
def bridge():
    from cv_bridge import CvBridge

    return CvBridge()


@pytest.mark.parametrize(
    ("encoding", "sent", "expected"),
    [
        ("rgb8", RGB, RGB),
        ("bgr8", RGB[..., ::-1], RGB),
        ("mono8", RGB[..., 0], RGB[..., 0]),
        ("mono16", RGB[..., 0].astype(np.uint16) * 200, RGB[..., 0].astype(np.uint16) * 200),
    ],
)
def test_we_read_what_cv_bridge_writes(bridge, encoding, sent, expected):
    np.testing.assert_array_equal(decode_image(bridge.cv2_to_imgmsg(sent.copy(), encoding)), expected)


@pytest.mark.parametrize(
    ("sent", "wanted", "expected"), [(RGB, "bgr8", RGB[..., ::-1]), (np.float32(RGB[..., 0]), "32FC1", RGB[..., 0])]
)
def test_cv_bridge_reads_what_we_write(bridge, sent, wanted, expected):
    np.testing.assert_array_equal(
        bridge.imgmsg_to_cv2(to_ros(messages.image(messages.header(0, "a"), sent)), wanted), expected
    )
