"""Every file that `gwcnet infer` can write for a pair."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gwcnet_ros.stereo.files import write_image, write_kitti_disparity, write_pfm, write_ply
from gwcnet_ros.stereo.images import with_channels
from gwcnet_ros.stereo.pipeline import StereoFrame
from gwcnet_ros.streams.outputs import Stage

MILLIMETRES = 1000


class Findings:
    def __init__(self, frame: StereoFrame, min_disparity: int, dense: bool) -> None:
        self.frame, self._min_disparity, self._dense = frame, min_disparity, dense

    @cached_property
    def shift(self) -> np.ndarray:
        """x_left - x_right, as datasets have it; NaN where invalid."""
        shift = self.frame.match.disparity + np.float32(self._min_disparity)
        if not self._dense:
            np.copyto(shift, np.nan, where=~self.frame.match.valid)
        return shift


class FileKind(NamedTuple):
    ending: str
    stage: Stage
    write: Callable[[Path, Findings], None]
    needs_rig: bool = False


def _write_millimetres(path: Path, findings: Findings) -> None:
    depth = findings.frame.depth * MILLIMETRES + 0.5
    write_image(path, np.where((depth > 0) & (depth < 2**16), depth, 0).astype(np.uint16))


def _write_cloud(path: Path, findings: Findings) -> None:
    write_ply(path, findings.frame.cloud[..., :3], with_channels(findings.frame.image, 3))


FILE_KINDS = {
    "pfm": FileKind(".pfm", Stage.METRIC, lambda path, found: write_pfm(path, found.shift)),
    "kitti": FileKind(".png", Stage.METRIC, lambda path, found: write_kitti_disparity(path, found.shift)),
    "npy": FileKind(".npy", Stage.METRIC, lambda path, found: np.save(path, found.shift)),
    "depth": FileKind("_depth.npy", Stage.METRIC, lambda path, found: np.save(path, found.frame.depth), needs_rig=True),
    "depth-png": FileKind("_depth.png", Stage.METRIC, _write_millimetres, needs_rig=True),
    "ply": FileKind(".ply", Stage.METRIC, _write_cloud, needs_rig=True),
    "confidence": FileKind(
        "_confidence.npy", Stage.MATCHED, lambda path, found: np.save(path, found.frame.match.confidence)
    ),
    "picture": FileKind(
        "_picture.png", Stage.MATCHED, lambda path, found: write_image(path, found.frame.disparity_color)
    ),
}
