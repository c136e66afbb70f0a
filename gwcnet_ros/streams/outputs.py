"""Every topic that the node can publish, and how its message is made."""

from collections.abc import Callable
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np

from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.stereo.frame import StereoFrame
from gwcnet_ros.stereo.views import resize
from gwcnet_ros.streams import messages
from gwcnet_ros.streams.messages import Message

# At the highest preview rate, these come to under 10 Mbit/s together.
PREVIEW_POINTS, PREVIEW_JPEG_BYTES, PREVIEW_SIDE = 10_000, 60_000, 640


# What an output reads, unless it is a part of the frame: the two decoded images, or the rectified left one.
RAW, RECTIFIED = "raw", "rectified"


class Output(NamedTuple):
    type: str
    reads: str
    build: Callable[[Message, Any], Message]
    needs: str = ""  # a setting without which the topic does not exist


def _preview_cloud(head: Message, frame: StereoFrame) -> Message:
    height, width, values = frame.cloud.shape
    step = ceil(sqrt(height * width / PREVIEW_POINTS))
    points = frame.cloud[step // 2 :: step, step // 2 :: step].reshape(-1, values)
    return messages.point_cloud(head, points[np.isfinite(points[:, 2])][:PREVIEW_POINTS])


def _preview_picture(head: Message, frame: StereoFrame) -> Message:
    picture = frame.disparity_color
    shrink = max(1.0, max(picture.shape) / PREVIEW_SIDE)
    while True:
        message = messages.jpeg(head, resize(picture, *(ceil(side / shrink) for side in picture.shape[1::-1])))
        if len(message.fields["data"]) <= PREVIEW_JPEG_BYTES:
            return message
        shrink *= 1.5


_IMAGE, _CLOUD = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"
# In the order of publishing: what a robot steers by comes first.
OUTPUTS = {
    "nav/obstacles": Output(_CLOUD, "obstacles", lambda head, frame: messages.point_cloud(head, frame.obstacles)),
    "nav/clearing": Output(_CLOUD, "clearing", lambda head, frame: messages.point_cloud(head, frame.clearing)),
    "disparity": Output("stereo_msgs/msg/DisparityImage", "disparity", messages.disparity_image),
    "depth/image_rect": Output(_IMAGE, "depth", lambda head, frame: messages.image(head, frame.depth)),
    "depth/image_rect_raw": Output(_IMAGE, "depth", messages.depth_in_millimetres),
    "depth/camera_info": Output(
        "sensor_msgs/msg/CameraInfo",
        "depth",
        lambda head, frame: messages.camera_info(head, frame.rig.left, frame.rig.rotation),
    ),
    "points2": Output(_CLOUD, "cloud", lambda head, frame: messages.point_cloud(head, frame.cloud)),
    "confidence": Output(_IMAGE, "match", lambda head, frame: messages.image(head, frame.match.confidence)),
    "disparity_color": Output(_IMAGE, "match", lambda head, frame: messages.image(head, frame.disparity_color)),
    "preview/points": Output(_CLOUD, "cloud", _preview_cloud),
    "preview/disparity_color/compressed": Output("sensor_msgs/msg/CompressedImage", "match", _preview_picture),
    "left/image_rect": Output(_IMAGE, RECTIFIED, messages.image, "rectify"),
    "left/image_raw": Output(_IMAGE, RAW, lambda head, pair: messages.image(head, pair[0]), "side_by_side"),
    "right/image_raw": Output(_IMAGE, RAW, lambda head, pair: messages.image(head, pair[1]), "side_by_side"),
}
COLOURED = ("points2", "preview/points")


def outputs_for(settings: StreamSettings) -> dict[str, Output]:
    return {topic: output for topic, output in OUTPUTS.items() if not output.needs or getattr(settings, output.needs)}
