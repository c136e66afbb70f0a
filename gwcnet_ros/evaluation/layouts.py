"""Recognises datasets, laid out as they are downloaded.

A pair is listed if any one of its files exists, so that a missing file is noticed instead of shrinking the set.
"""

import glob
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from gwcnet_ros.errors import InputError
from gwcnet_ros.evaluation.datasets import (
    ETH3D,
    KITTI_2012,
    KITTI_2015,
    MIDDLEBURY,
    OWN_DATA,
    SCENE_FLOW,
    Benchmark,
    Dataset,
    PairFiles,
)
from gwcnet_ros.evaluation.drives import is_drive
from gwcnet_ros.stereo.files import DISPARITY_SUFFIXES, IMAGE_SUFFIXES, files_by_name, read_bytes

KITTI_2012_VALIDATION = frozenset(range(180, 194))
KITTI_2015_VALIDATION = frozenset(
    [1, 6, 26, 38, 43, 49, 67, 81, 89, 109, 122, 129, 132, 141, 152, 159, 171, 179, 184, 187]
)
LIST_MARKS = {"frames_(final|clean)pass": SCENE_FLOW, "colored_0/": KITTI_2012, "image_2/": KITTI_2015}


def open_dataset(path: Path, list_root: Path | None = None) -> Dataset:
    """`path` is a folder or a list file, whose lines are relative to `list_root` or else to its own folder."""
    path = path.expanduser()
    if path.is_file():
        return _list_file(path, list_root.expanduser() if list_root else path.parent)
    if not path.is_dir():
        raise InputError(f"{path} does not exist; give the folder that the dataset was unpacked into, or a list file.")
    dataset = next(filter(None, (layout(path) for layout in _LAYOUTS)), None)
    if dataset is None:
        raise InputError(
            f"No stereo pairs under {path}. Expected left/, right/ and disparity/; KITTI 2012 (training/colored_0) or "
            "2015 (training/image_2); Scene Flow (frames_finalpass); Middlebury (<scene>/im0.png, disp0GT.pfm); "
            "or ETH3D (two_view_training, two_view_training_gt)."
        )
    return dataset


def _find(root: Path, *patterns: str) -> list[PurePosixPath]:
    """Relative paths. Unlike Path.glob, this follows links and leaves out hidden files."""
    found = {name for pattern in patterns for name in glob.glob(pattern, root_dir=root, recursive=True)}
    return sorted(map(PurePosixPath, found))


def _kitti(
    root: Path, benchmark: Benchmark, views: tuple[str, str], label_folders: tuple[str, str], validation: frozenset[int]
) -> Dataset | None:
    def frames(part: Path, *folders: str) -> list[str]:
        return sorted({path.name for path in _find(part, *(f"{name}/{'[0-9]' * 6}_10.png" for name in folders))})

    training, testing = root / "training" if (root / "training").is_dir() else root, root / "testing"
    labels = next((name for name in label_folders if frames(training, name)), label_folders[0])
    pairs = []
    for name in frames(training, *views, labels):
        left, right, truth = (training / folder / name for folder in (*views, labels))
        pairs.append(PairFiles(left.stem, left, right, truth, "val" if int(name[:6]) in validation else "train"))
    for name in frames(testing, *views):
        left, right = (testing / folder / name for folder in views)
        pairs.append(PairFiles(left.stem, left, right, None, "test"))
    return Dataset(benchmark, labels, pairs) if pairs else None


def _kitti2012(root: Path) -> Dataset | None:
    return _kitti(root, KITTI_2012, ("colored_0", "colored_1"), ("disp_occ", "disp_noc"), KITTI_2012_VALIDATION)


def _kitti2015(root: Path) -> Dataset | None:
    return _kitti(root, KITTI_2015, ("image_2", "image_3"), ("disp_occ_0", "disp_noc_0"), KITTI_2015_VALIDATION)


def _scene_flow(root: Path) -> Dataset | None:
    """Its three parts may share one folder or have one each, and each archive may have a folder of its own."""
    for render in ("frames_finalpass", "frames_cleanpass"):
        pairs = []
        for part in _find(root, render, f"*/{render}", f"*/*/{render}"):
            images, truths = root / part, root / str(part).replace(render, "disparity")
            found = _find(images, "**/left/*.png", "**/right/*.png") + _find(truths, "**/left/*.pfm")
            for scene, frame in sorted({(path.parent.parent, path.stem) for path in found}):
                left, right = (images / scene / side / f"{frame}.png" for side in ("left", "right"))
                truth, split = truths / scene / "left" / f"{frame}.pfm", "val" if "TEST" in scene.parts else "train"
                pairs.append(PairFiles(str(part.parent / scene / frame), left, right, truth, split))
        if pairs:
            return Dataset(SCENE_FLOW, f"disparity, with {render}", pairs)
    return None


def _scene_pair(name: str, images: Path, truth: Path) -> PairFiles:
    return PairFiles(name, images / "im0.png", images / "im1.png", truth)


def _eth3d(root: Path) -> Dataset | None:
    images, truths = root / "two_view_training", root / "two_view_training_gt"
    scenes = sorted({path.parent.name for path in _find(images, "*/im[01].png") + _find(truths, "*/disp0GT.pfm")})
    pairs = [_scene_pair(scene, images / scene, truths / scene / "disp0GT.pfm") for scene in scenes]
    return Dataset(ETH3D, "disp0GT", pairs) if pairs else None


def _middlebury(root: Path) -> Dataset | None:
    """ETH3D looks the same once its two archives are unpacked into one folder, but for its cameras.txt."""
    truths = _find(root, "**/disp0GT.pfm") or _find(root, "**/disp0.pfm")
    if not truths:
        return None
    # The test scenes have no labels, and a folder of their own.
    labelled_sets = {truth.parent.parent for truth in truths}
    views = [view for view in _find(root, "**/im[01].png") if view.parent.parent in labelled_sets]
    scenes = sorted({path.parent for path in truths + views})
    pairs = [
        _scene_pair(str(scene) if scene.name else root.resolve().name, root / scene, root / scene / truths[0].name)
        for scene in scenes
    ]
    return Dataset(ETH3D if (root / scenes[0] / "cameras.txt").exists() else MIDDLEBURY, truths[0].stem, pairs)


def _plain_folder(root: Path) -> Dataset | None:
    if not (root / "left").is_dir():
        return None
    kinds = {"left": IMAGE_SUFFIXES, "right": IMAGE_SUFFIXES, "disparity": DISPARITY_SUFFIXES}
    found = {folder: files_by_name(root / folder, suffixes) for folder, suffixes in kinds.items()}
    doubts, pairs = files_by_name(root / "doubt", IMAGE_SUFFIXES), []
    for name in sorted(set().union(*found.values())):
        left, right, truth = (files.get(name, root / folder / f"{name}.*") for folder, files in found.items())
        pairs.append(PairFiles(name, left, right, truth, doubt=doubts.get(name)))
    return Dataset(OWN_DATA, "disparity", pairs) if pairs else None


def _drives(root: Path) -> Dataset | None:
    found = {folder.name: _plain_folder(folder) for folder in sorted(root.iterdir()) if is_drive(folder)}
    pairs = [
        replace(pair, name=f"{name}/{pair.name}") for name, drive in found.items() if drive for pair in drive.pairs
    ]
    return Dataset(OWN_DATA, "disparity", pairs) if pairs else None


def _list_file(path: Path, root: Path) -> Dataset:
    expected = "A list file is UTF-8 text with `left right [disparity]` on each line; quote paths that hold spaces."
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not a dataset's folder or a list file. {expected}") from error
    pairs = []
    for number, line in enumerate(text.splitlines(), 1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', line)]
        if not words or line.lstrip().startswith("#"):
            continue
        if len(words) not in (2, 3):
            raise InputError(f"Line {number} of {path} has {len(words)} paths. {expected}")
        left, right, truth = root / words[0], root / words[1], root / words[2] if words[2:] else None
        pairs.append(PairFiles(f"{number:06}_{left.stem}", left, right, truth, "train" if truth else "test"))
    if not pairs:
        raise InputError(f"{path} lists no pairs. {expected}")
    if not any(pair.left.exists() for pair in pairs):
        raise InputError(f"{pairs[0].left} and the rest of {path} are missing; give their folder with --list-root.")
    benchmark = next((kind for mark, kind in LIST_MARKS.items() if re.search(mark, text)), OWN_DATA)
    return Dataset(benchmark, path.name, pairs)


_LAYOUTS: tuple[Callable[[Path], Dataset | None], ...] = (
    _plain_folder,
    _kitti2015,
    _kitti2012,
    _scene_flow,
    _eth3d,
    _middlebury,
    _drives,
)
