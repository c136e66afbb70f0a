"""The pairs that `gwcnet adapt` keeps: a dataset to train on, and a few pairs aside from it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gwcnet_ros.adaptation.labels import label
from gwcnet_ros.adaptation.selection import Pick
from gwcnet_ros.atomic import drafting_folder
from gwcnet_ros.offline.image_pairs import find_pairs
from gwcnet_ros.stereo.files import write_image, write_npy
from gwcnet_ros.stereo.matcher import StereoMatcher

ASIDE = "aside"
FEWEST_ASIDE, ONE_ASIDE_IN = 2, 8


def write_pairs(folder: Path, picks: Iterable[Pick], count: int, teacher: StereoMatcher) -> None:
    """The folder appears whole or not at all."""
    stretches = np.array_split(np.arange(count), max(count // ONE_ASIDE_IN, FEWEST_ASIDE))
    aside = {stretch[len(stretch) // 2] for stretch in stretches}
    with drafting_folder(folder) as draft:
        for name in ("left", "right", "disparity", "doubt", f"{ASIDE}/left", f"{ASIDE}/right"):
            (draft / name).mkdir(parents=True)
        for index, pick in enumerate(picks):
            if index in aside:
                _write_views(draft / ASIDE, f"{index:02}", pick.left, pick.right)
                continue
            for name, pair in zip((f"{index:02}", f"{index:02}_mirrored"), label(teacher, *pick[:2]), strict=True):
                _write_views(draft, name, pair.left, pair.right)
                write_npy(draft / f"disparity/{name}.npy", pair.disparity)
                write_image(draft / f"doubt/{name}.png", pair.doubt * np.uint8(255))


def pairs_aside(folder: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    return [pair.images() for pair in find_pairs(folder / ASIDE / "left", folder / ASIDE / "right").read()]


def _write_views(folder: Path, name: str, left: np.ndarray, right: np.ndarray) -> None:
    write_image(folder / f"left/{name}.png", left)
    write_image(folder / f"right/{name}.png", right)
