"""Runs messages through a StereoStream."""

import numpy as np
from rigs import LEFT, RIGHT, image_message, info_message, plane

from gwcnet_ros import Camera, StereoPipeline
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.streams.outputs import OUTPUTS
from gwcnet_ros.streams.stream import StereoStream


def run(matcher, images=None, cameras=(LEFT, RIGHT), colour=None, topics=OUTPUTS, **settings):
    """Images are arrays or messages, and cameras are Cameras or messages. Returns fields by topic, and the outcome."""
    settings = StreamSettings(**settings)
    stream = StereoStream(StereoPipeline(matcher, settings), settings)
    for side, camera in zip(("left", "right"), cameras, strict=False):
        stream.inputs.calibrations.add(side, info_message(camera) if isinstance(camera, Camera) else camera)
    if colour:
        stream.inputs.add_colour(colour)
    for side, image in zip(("left", "right"), images or plane(), strict=False):
        pair = stream.inputs.add_image(side, image_message(image) if isinstance(image, np.ndarray) else image)
    outcome = stream.process(pair, topics)
    outcome.errors = [str(fault) for fault in outcome.faults if fault.is_error]
    outcome.warnings = [str(fault) for fault in outcome.faults if not fault.is_error]
    return {topic: message.fields for topic, message in outcome.messages}, outcome


def floats(fields):
    values = fields["data"].view(np.float32)
    return values.reshape(
        fields["height"], fields["width"], *([fields["point_step"] // 4] if "fields" in fields else [])
    )


def median_depth(out):
    return np.nanmedian(floats(out["depth/image_rect"]))
