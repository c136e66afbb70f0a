"""Two rectified images in, disparity out."""

import os
import threading
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from gwcnet_ros.errors import BackendError, InputError
from gwcnet_ros.runtime.base import Backend
from gwcnet_ros.runtime.selection import open_backend
from gwcnet_ros.settings import MatcherSettings
from gwcnet_ros.stereo.image_checks import check_match
from gwcnet_ros.stereo.images import check_size, checked_pair, pad_into, with_channels

# Apart from the cost volume, a model needs about as much memory as this many more disparities would.
RANGE_OVERHEAD = 64
CLOSE_PATIENCE_SECONDS = 0.3


@dataclass(frozen=True)
class StereoResult:
    """Each array is HxW, in the left view, and belongs to the caller."""

    disparity: np.ndarray  # float32 pixels, finite and not negative: the unfiltered estimate
    confidence: np.ndarray  # float32 in [0, 1]
    valid: np.ndarray  # bool: what the node publishes
    failed_pixels: int = 0  # where the back end gave NaN or infinity; these are 0 and invalid


class StereoMatcher:
    """Matches rectified pairs. `options` are the other `MatcherSettings`. Threads that share one take turns."""

    def __init__(
        self,
        model: str | os.PathLike = MatcherSettings.model,
        backend: str | Backend = MatcherSettings.backend,
        disparity_range: int = MatcherSettings.disparity_range,
        threads: int = MatcherSettings.threads,
        **options: Any,
    ) -> None:
        name = backend.name if isinstance(backend, Backend) else backend
        chosen = {"model": os.fspath(model), "backend": name, "disparity_range": disparity_range, "threads": threads}
        self.settings = MatcherSettings.from_values(chosen | options)
        self._failed: dict[str, str] = {}  # why each back end that had started could not go on
        self.backend = backend if isinstance(backend, Backend) else open_backend(self.settings, self._failed)
        self._lock = threading.Lock()

    @classmethod
    def from_settings(cls, source: Any) -> "StereoMatcher":
        """From any object that has the fields of `MatcherSettings`."""
        return cls(**vars(MatcherSettings.pick(source)))

    @property
    def disparity_range(self) -> int:
        """The range searched: the setting, rounded up to what the model needs."""
        return self.backend.disparity_range

    def __call__(self, left: np.ndarray, right: np.ndarray) -> StereoResult:
        """Takes HxW grey or HxWx3 RGB images, uint8 or uint16."""
        left, right = checked_pair(left, right)
        left, right = (with_channels(view, self.backend.input_format.channels) for view in (left, right))
        with self._lock:
            left_buffer, right_buffer = self._prepare(*left.shape[:2])
            window = pad_into(left_buffer, left, self.backend.input_format)
            pad_into(right_buffer, right, self.backend.input_format)
            disparity, confidence = (output[window].copy() for output in self.backend.run())
        failed = _zero_failed_pixels(disparity, confidence)
        if self.settings.image_checks:
            check_match(confidence, disparity, with_channels(left, 1), with_channels(right, 1))
        valid = self._valid(disparity, confidence)
        if failed is None:
            return StereoResult(disparity, confidence, valid)
        return StereoResult(disparity, confidence, valid & ~failed, int(failed.sum()))

    def prepare(self, height: int, width: int) -> None:
        """Does the one-off work for an image size now, instead of in the first call."""
        check_size(height, width)
        with self._lock:
            self._prepare(height, width)

    def close(self) -> None:
        """Stops an engine build in another thread, and frees the GPU's memory unless a call is still using it."""
        self.backend.interrupt()
        if self._lock.acquire(timeout=CLOSE_PATIENCE_SECONDS):
            self.backend.close()
            self._lock.release()

    def _valid(self, disparity: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        valid = confidence >= self.settings.min_confidence
        valid &= cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, None) <= self.settings.max_disparity_step
        # A match left of the right image's first column was never seen.
        band = min(self.disparity_range, disparity.shape[1])
        valid[:, :band] &= disparity[:, :band] <= np.arange(band, dtype=np.float32) + 0.5
        return valid

    def _prepare(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        wanted = self.backend.input_format
        needed = height * width * (self.disparity_range + RANGE_OVERHEAD) * wanted.bytes_per_cell
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if needed > installed:
            raise InputError(
                f"{width}x{height} with a disparity_range of {self.disparity_range} needs about {needed / 1e9:.0f} GB, "
                f"and this machine has {installed / 1e9:.0f} GB. Lower `disparity_range`, or shrink the images."
            )
        while True:
            try:
                return self.backend.prepare(wanted.round_up(height), wanted.round_up(width))
            except BackendError as error:
                if self.settings.backend != "auto":
                    raise
                self._failed[self.backend.name] = str(error)
                self.backend = open_backend(self.settings, self._failed)


def _zero_failed_pixels(disparity: np.ndarray, confidence: np.ndarray) -> np.ndarray | None:
    """Returns where either map was not finite, or None if both are sound."""
    # One pass over both maps: any NaN or infinity spoils the sum.
    if np.isfinite(np.einsum("ij,ij", disparity, confidence)):
        return None
    failed = ~(np.isfinite(disparity) & np.isfinite(confidence))
    disparity[failed] = confidence[failed] = 0
    return failed
