"""Finds the labelled pairs of a dataset, laid out as it is downloaded."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gwcnet_ros.errors import InputError
from gwcnet_ros.stereo.files import read_disparity, read_image


@dataclass(frozen=True)
class PairFiles:
    name: str
    left: Path
    right: Path
    truth: Path

    def read(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Left, right, and the left view's disparity, which is NaN where unlabelled."""
        left, right, truth = read_image(self.left), read_image(self.right), read_disparity(self.truth)
        if not left.shape[:2] == right.shape[:2] == truth.shape:
            raise InputError(
                f"{self.left}, {self.right} and {self.truth} differ in size; use one resolution of the dataset."
            )
        return left, right, truth


@dataclass(frozen=True)
class Dataset:
    name: str
    labels: str  # which ground truth is used, for reports
    metric: str  # the benchmark's own headline figure
    pairs: list[PairFiles]


def open_dataset(root: Path) -> Dataset:
    """Recognises the layout, and checks that no file is missing."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder; give the folder that the dataset was unpacked into.")
    dataset = next(filter(None, (layout(root) for layout in _LAYOUTS)), None)
    if dataset is None:
        raise InputError(
            f"No labelled pairs under {root}. Expected KITTI 2015 (training/image_2, image_3, disp_occ_0), Middlebury "
            "(<scene>/im0.png, im1.png, disp0GT.pfm) or ETH3D (two_view_training, two_view_training_gt)."
        )
    for pair in dataset.pairs:
        for path in (pair.left, pair.right):
            if not path.is_file():
                raise InputError(f"{path} is missing, though {pair.truth} exists; unpack the dataset's images too.")
    return dataset


def _visible(root: Path, pattern: str) -> list[Path]:
    return sorted(path for path in root.glob(pattern) if not path.name.startswith("."))


def _kitti2015(root: Path) -> Dataset | None:
    split = root / "training" if (root / "training").is_dir() else root
    for labels in ("disp_occ_0", "disp_noc_0"):
        pairs = [
            PairFiles(truth.stem, split / "image_2" / truth.name, split / "image_3" / truth.name, truth)
            for truth in _visible(split / labels, "*_10.png")
        ]
        if pairs:
            return Dataset("KITTI 2015", labels, "D1", pairs)
    return None


def _scene_pair(images: Path, truth: Path) -> PairFiles:
    return PairFiles(images.name, images / "im0.png", images / "im1.png", truth)


def _eth3d(root: Path) -> Dataset | None:
    truths = _visible(root, "two_view_training_gt/*/disp0GT.pfm")
    pairs = [_scene_pair(root / "two_view_training" / truth.parent.name, truth) for truth in truths]
    return Dataset("ETH3D", "disp0GT", "bad-1", pairs) if pairs else None


def _middlebury(root: Path) -> Dataset | None:
    truths = [truth for name in ("disp0GT.pfm", "disp0.pfm") for truth in _visible(root, f"**/{name}")]
    pairs = [_scene_pair(truth.parent, truth) for truth in truths]
    return Dataset("Middlebury", truths[0].stem, "bad-2", pairs) if pairs else None


_LAYOUTS: tuple[Callable[[Path], Dataset | None], ...] = (_kitti2015, _eth3d, _middlebury)
