"""Writes small bags, and reads them back."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from rigs import LEFT, RIGHT, plane
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from gwcnet_ros.offline.bags.storage import TYPES, serialise
from gwcnet_ros.streams import messages

SIZE = {"width": 320, "height": 240, "cx": 160.0, "cy": 120.0}
CAMERAS = replace(LEFT, **SIZE), replace(RIGHT, **SIZE)
START, PERIOD = 100 * 10**9, 10**8


def frames(views=None, count=4, cameras=CAMERAS, skew=0, prefix="/cam", image="image_rect", first=0):
    """(topic, message) in the order of recording: images before their CameraInfo."""
    views = plane(25, 320, 240) if views is None else views
    for number in range(first, first + count):
        heads = [messages.header(START + number * PERIOD + delay, "optical") for delay in (0, skew)]
        for side, head, view in zip(("left", "right"), heads, views, strict=True):
            yield f"{prefix}/{side}/{image}", messages.image(head, view)
        for side, head, camera in zip(("left", "right"), heads, cameras, strict=False):
            yield f"{prefix}/{side}/camera_info", messages.camera_info(head, camera)


def write_bag(path, records, storage="MCAP", compression=None):
    """A message may be a type's name and its bytes."""
    writer, connections = Writer(path, version=9, storage_plugin=StoragePlugin[storage]), {}
    if compression:
        writer.set_compression(*compression)
    with writer:
        for time, (topic, message) in enumerate(records, START):
            kind, content = message if isinstance(message[1], bytes) else (message.type, serialise(message))
            if topic not in connections:
                known = {"typestore": TYPES} if kind in TYPES.types else {"msgdef": "", "rihs01": "RIHS01_" + 64 * "a"}
                connections[topic] = writer.add_connection(topic, kind, **known)
            writer.write(connections[topic], time, content)
    return path


def read_records(path):
    with Reader(path) as reader:
        return [(each.topic, each.msgtype, time, bytes(content)) for each, time, content in reader.messages()]


def read_outputs(path, namespace="/stereo/"):
    found = defaultdict(list)
    for topic, kind, _, content in read_records(path):
        if topic.startswith(namespace):
            found[topic.removeprefix(namespace)].append(TYPES.deserialize_cdr(content, kind))
    return dict(found)


def median_depths(path):
    return [np.nanmedian(image.data.view(np.float32)) for image in read_outputs(path)["depth/image_rect"]]
