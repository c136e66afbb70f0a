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
    uses_gpu = False
    uncached = False  # the work of `prepare` should have been kept for the next start, and was not
    warnings: tuple[str, ...] = ()  # standing ones, for as long as it runs
    activity = progress = ""  # what a slow `prepare` is doing, and how far it has come; other threads read these

    @abstractmethod
    def prepare(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Gets ready for a padded size, and returns the left and right uint8 HxWxC buffers for the caller to fill."""

    @abstractmethod
    def run(self) -> tuple[np.ndarray, np.ndarray]:
        """Disparity and confidence of the buffers' images, float32 HxW. The next call may overwrite them."""

    def close(self) -> None:  # noqa: B027
        """Frees device memory now, rather than at garbage collection."""

    def interrupt(self) -> None:  # noqa: B027
        """Makes a slow `prepare` raise Interrupted, now and from then on. Any thread may call it."""

    def new_buffers(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        shape = (height, width, self.input_format.channels)
        return np.empty(shape, np.uint8), np.empty(shape, np.uint8)
