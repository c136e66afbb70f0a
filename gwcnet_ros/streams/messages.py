"""The fields of every output message, as plain values that any ROS library can turn into its own types."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from gwcnet_ros.rig.calibration import IDENTITY, Numbers
from gwcnet_ros.rig.lens import Camera
from gwcnet_ros.stereo.frame import StereoFrame

FLOAT32_FIELD = 7  # sensor_msgs/PointField.FLOAT32
DISPARITY_RESOLUTION = 1 / 16
_ENCODINGS = {("float32", 2): "32FC1", ("uint8", 2): "mono8", ("uint8", 3): "rgb8"}
_ENCODINGS |= {("uint16", 2): "mono16", ("uint16", 3): "rgb16"}
JPEG_QUALITY = 75


class Message(NamedTuple):
    """Floats are Python floats, because rclpy silently garbles other numbers. Bulk data is a flat uint8 array."""

    type: str
    fields: dict[str, Any]


def header(nanoseconds: int, frame_id: str) -> Message:
    seconds, rest = divmod(nanoseconds, 10**9)
    stamp = Message("builtin_interfaces/msg/Time", {"sec": seconds, "nanosec": rest})
    return Message("std_msgs/msg/Header", {"stamp": stamp, "frame_id": frame_id})


def image(head: Message, pixels: np.ndarray) -> Message:
    fields = {"header": head, "height": pixels.shape[0], "width": pixels.shape[1], "is_bigendian": 0}
    layout = {"encoding": _ENCODINGS[pixels.dtype.name, pixels.ndim], "step": pixels[0].nbytes, "data": _bytes(pixels)}
    return Message("sensor_msgs/msg/Image", fields | layout)


def depth_in_millimetres(head: Message, frame: StereoFrame) -> Message:
    message = image(head, frame.depth_millimetres)
    return Message(message.type, message.fields | {"encoding": "16UC1"})


def jpeg(head: Message, rgb: np.ndarray) -> Message:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return Message(
        "sensor_msgs/msg/CompressedImage",
        {"header": head, "format": "bgr8; jpeg compressed bgr8", "data": _bytes(data)},
    )


def camera_info(head: Message, camera: Camera, rotation: Numbers = IDENTITY) -> Message:
    projection = camera.matrix
    fields = {
        "header": head,
        "height": camera.height,
        "width": camera.width,
        "distortion_model": "plumb_bob",
        "d": [0.0] * 5,
        "k": projection[:, :3].flatten(),
        "r": np.array(rotation),
        "p": projection.flatten(),
        "binning_x": 0,
        "binning_y": 0,
        "roi": _region(0, 0),
    }
    return Message("sensor_msgs/msg/CameraInfo", fields)


def disparity_image(head: Message, frame: StereoFrame) -> Message:
    lowest, highest = frame.disparity_limits
    fields = {
        "header": head,
        "image": image(head, frame.disparity),
        "f": float(frame.rig.matched.fx),
        "t": float(frame.rig.baseline),
        "valid_window": _region(*frame.disparity.shape),
        "min_disparity": float(lowest),
        "max_disparity": float(highest),
        "delta_d": DISPARITY_RESOLUTION,
    }
    return Message("stereo_msgs/msg/DisparityImage", fields)


def point_cloud(head: Message, cloud: np.ndarray) -> Message:
    """From float32 x, y, z and perhaps packed colour: an HxW grid with NaN in its gaps, or a list of finite points."""
    height, width, values = cloud.shape if cloud.ndim == 3 else (1, *cloud.shape)
    point_fields = [
        Message(
            "sensor_msgs/msg/PointField", {"name": name, "offset": 4 * index, "datatype": FLOAT32_FIELD, "count": 1}
        )
        for index, name in enumerate(("x", "y", "z", "rgb")[:values])
    ]
    fields = {
        "header": head,
        "height": height,
        "width": width,
        "fields": point_fields,
        "is_bigendian": False,
        "point_step": 4 * values,
        "row_step": 4 * values * width,
        "data": _bytes(cloud),
        "is_dense": cloud.ndim == 2,
    }
    return Message("sensor_msgs/msg/PointCloud2", fields)


def _region(height: int, width: int) -> Message:
    fields = {"x_offset": 0, "y_offset": 0, "height": height, "width": width, "do_rectify": False}
    return Message("sensor_msgs/msg/RegionOfInterest", fields)


def _bytes(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)
