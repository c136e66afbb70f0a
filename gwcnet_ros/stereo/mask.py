"""The picture that hides the robot's own body."""

import cv2
import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.formats.documents import resolve
from gwcnet_ros.rig.lens import Size
from gwcnet_ros.stereo.files import read_image
from gwcnet_ros.stereo.images import with_channels

# A mask is drawn in black and white. More grey than this is a photograph.
MAX_GREY_SHARE = 0.1


def read_mask(name: str) -> np.ndarray:
    """255 where the scene is, and 0 where it is hidden."""
    picture = with_channels(read_image(resolve(name)), 1)
    levels = picture / max(picture.max(), 1)
    if not picture.any() or ((levels > 0.1) & (levels < 0.9)).mean() > MAX_GREY_SHARE:
        raise InputError(f"The mask {name} must be black where the robot's body is, and white everywhere else.")
    return (levels > 0.5) * np.uint8(255)


def fitted_mask(mask: np.ndarray, size: Size) -> np.ndarray:
    height, width = mask.shape
    if abs(height * size[0] / width - size[1]) > 1 + size[0] / width:
        raise InputError(
            f"`mask` is {width}x{height}, and the left image {size[0]}x{size[1]}. Draw it over that image."
        )
    return np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_AREA))
