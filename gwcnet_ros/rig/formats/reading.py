"""Finds the reader for a file, and the two cameras that were asked for."""

import configparser
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import yaml

from gwcnet_ros.errors import InputError
from gwcnet_ros.rig.formats import datasets, opencv, ros, slam, vendors
from gwcnet_ros.rig.formats.base import CalibrationFile, Cameras, Values
from gwcnet_ros.rig.formats.documents import load_documents, resolve

READERS = (
    slam.read_kalibr,
    slam.read_euroc,
    slam.read_orb_slam,
    datasets.read_kitti,
    datasets.read_middlebury,
    vendors.read_zed,
    vendors.read_depthai,
    opencv.read_opencv,
    ros.read_ros,
)
FORMATS = (
    "These can be read: ROS camera YAML, ost.txt, calibrationdata.tar.gz and the output of `ros2 topic echo`; Kalibr; "
    "EuRoC; OpenCV's YAML, XML and .npz; KITTI; Middlebury; ZED's .conf; DepthAI's JSON; and ORB-SLAM3."
)
_DAMAGE = (ValueError, TypeError, AttributeError, IndexError, EOFError, OverflowError, RecursionError, zlib.error)
_DAMAGE += (np.linalg.LinAlgError, configparser.Error, tarfile.TarError, zipfile.BadZipFile, ElementTree.ParseError)  # type: ignore[assignment]


def read_calibration(names: Sequence[str], cameras: Sequence[str] | str = ()) -> CalibrationFile:
    """One file for both cameras, one for each, or OpenCV's intrinsics and extrinsics."""
    paths = list(dict.fromkeys(map(resolve, names)))
    documents: list[tuple[str, Values]] = []
    for path in paths:
        with _naming(str(path)):
            documents += [(str(path), values) for values in load_documents(path)]
    source = " with ".join(map(str, paths))
    if len(documents) == 2 and opencv.belong_together(*(values for _, values in documents)):
        documents = [(source, documents[0][1] | documents[1][1])]
    found = [_read(name, values) for name, values in documents]
    if len(names) == 2 and len(found) == 1 and len(found[0].by_name) == 1:  # one camera's file, given twice
        found *= 2
    if len(found) == 2 and all(len(each.by_name) == 1 for each in found):
        found = [Cameras.of(*(each.by_name["left"][0] for each in found))]
    if not found or any(each != found[0] for each in found):
        raise InputError(f"{source} must hold one stereo pair. Give one file for both cameras, or one for each.")
    wanted = re.findall(r"[\w/]+", cameras) if isinstance(cameras, str) else list(map(str, cameras))
    left, right = _choose(found[0], wanted, source)
    return CalibrationFile(tuple(zip(found[0].by_name[left], found[0].by_name[right], strict=True)), **found[0].traits)


def _read(name: str, values: Values) -> Cameras:
    with _naming(name):
        cameras = next(filter(None, (reader(values) for reader in READERS)), None)
    if cameras is None:
        raise InputError(f"{name} holds no calibration. {FORMATS}")
    return cameras


def _choose(cameras: Cameras, wanted: list[str], source: str) -> list[str]:
    names = list(cameras.by_name)
    if len(names) < 2:
        raise InputError(
            f"{source} describes one camera. Give a file for each, as `left_calibration` and `right_calibration`."
        )
    if not wanted and (cameras.pair or len(names) == 2):
        return list(cameras.pair or names)

    def key(name: str) -> str:
        """`2`, `P2` and `image_02` all mean cam2."""
        digits = re.search(r"\d+$", name)
        return str(int(digits[0])) if digits else name.lower()

    known = {key(name): name for name in names}
    chosen = [known.get(key(name), "") for name in wanted]
    if len(set(chosen)) != 2 or len(chosen) != 2 or not all(chosen):
        raise InputError(
            f"{source} has the cameras {', '.join(names)}. Set `cameras` to the two that took the left and the right "
            f"images, such as {names[0]},{names[1]}."
        )
    return chosen


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the calibration {source}: {error.strerror or error}. Check the path.") from error
    except yaml.YAMLError as error:
        raise InputError(
            f"The calibration {source} is not valid YAML: {' '.join(str(error).split())}. {FORMATS}"
        ) from error
    except KeyError as error:
        raise InputError(f"{source} is not a usable calibration: it has no {error}. {FORMATS}") from error
    except _DAMAGE as error:
        raise InputError(f"{source} is not a usable calibration: {str(error).rstrip('.')}. {FORMATS}") from error
