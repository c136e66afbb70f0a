"""Stereo pairs on disk, and what each public benchmark prescribes for them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.stereo.files import read_disparity, read_image
from gwcnet_ros.stereo.images import checked_pair, with_channels


@dataclass(frozen=True)
class Benchmark:
    """Sizes are (height, width). Counts, padding and crop are those of the GwcNet paper."""

    name: str
    metric: str  # its own headline figure
    counts: tuple[int, int] | None = None  # training and validation pairs
    padded: tuple[int, int] = (0, 0)  # at the top and the right
    cropped: tuple[int, int] | None = None  # keeping the bottom right
    submission_folder: str | None = None


SCENE_FLOW = Benchmark("Scene Flow", "EPE", (35454, 4370), cropped=(512, 960))
KITTI_2012 = Benchmark("KITTI 2012", "D1", (180, 14), (384, 1248), submission_folder="")
KITTI_2015 = Benchmark("KITTI 2015", "D1", (180, 20), (384, 1248), submission_folder="disp_0")
MIDDLEBURY = Benchmark("Middlebury", "bad-2")
ETH3D = Benchmark("ETH3D", "bad-1")
OWN_DATA = Benchmark("Own data", "D1")


@dataclass(frozen=True)
class PairFiles:
    name: str  # a relative path, unique in its dataset
    left: Path
    right: Path
    truth: Path | None
    split: str = "train"  # or `val` as in the paper, or `test`, which has no labels
    doubt: Path | None = None  # a picture that is white where training should teach low confidence

    def read(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Left and right as uint8, and the left view's disparity, which is NaN where unlabelled."""
        left, right = read_image(self.left), read_image(self.right)
        try:
            left, right = checked_pair(left, right)
        except InputError as error:
            raise InputError(f"{self.left} and {self.right}: {error}") from error
        truth = read_disparity(self.truth) if self.truth else np.full(left.shape[:2], np.nan, np.float32)
        if truth.shape != left.shape[:2]:
            raise InputError(f"{self.left} and {self.truth} differ in size; use one resolution of the dataset.")
        return left, right, truth

    def read_doubt(self, shape: tuple[int, ...]) -> np.ndarray:
        doubt = with_channels(read_image(self.doubt), 1) if self.doubt else np.zeros(shape, np.uint8)
        if doubt.shape != shape:
            raise InputError(f"{self.left} and {self.doubt} differ in size; use one resolution of the dataset.")
        return (doubt > 0).view(np.uint8)


@dataclass(frozen=True)
class Dataset:
    benchmark: Benchmark
    labels: str  # which ground truth is used, for reports
    pairs: list[PairFiles]

    def only(self, split: str) -> "Dataset":
        """The pairs of one split; `all` means every labelled one."""
        wanted = ("train", "val") if split == "all" else (split,)
        return replace(self, pairs=[pair for pair in self.pairs if pair.split in wanted])

    @property
    def is_split(self) -> bool:
        """Whether it has validation pairs of its own: Scene Flow's TEST, or the paper's in a complete KITTI."""
        if self.benchmark == SCENE_FLOW:
            return bool(self.only("val").pairs)
        return (len(self.only("train").pairs), len(self.only("val").pairs)) == self.benchmark.counts


def check_files(pairs: list[PairFiles]) -> None:
    paths = (path for pair in pairs for path in (pair.left, pair.right, pair.truth) if path)
    missing = [path for path in paths if not path.is_file()]
    if missing:
        others = f" So are {len(missing) - 1} more files." if missing[1:] else ""
        raise InputError(f"{missing[0]} is missing.{others} Unpack every part of the dataset, or remove those pairs.")
