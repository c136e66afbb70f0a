"""The interface that every way of running a model offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from gwcnet_ros.input_format import InputFormat


class Backend(ABC):
    """Runs one model at one disparity range. Not thread-safe."""

    name: ClassVar[str]
    input_format: InputFormat
    disparity_range: int
    description: str  # for logs: device and precision

    @abstractmethod
    def prepare(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Gets ready for a padded size, and returns the left and right uint8 HxWxC buffers for the caller to fill."""

    @abstractmethod
    def run(self) -> tuple[np.ndarray, np.ndarray]:
        """Disparity and confidence of the buffers' images, float32 HxW. The next call may overwrite them."""

    def close(self) -> None:  # noqa: B027
        """Frees what garbage collection would not. Another thread may call it to stop a slow `prepare`."""

    def new_buffers(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        shape = (height, width, self.input_format.channels)
        return np.empty(shape, np.uint8), np.empty(shape, np.uint8)
