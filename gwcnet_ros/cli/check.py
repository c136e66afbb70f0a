"""Check this machine's back ends or, given a bag, images or a video, the recording."""

import logging
import platform
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gwcnet_ros import __version__
from gwcnet_ros.atomic import check_unused
from gwcnet_ros.cli.flags import add_settings, given_settings, image_size
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.cli.recordings import (
    add_camera_arguments,
    add_inputs,
    describe_camera,
    find_camera,
    is_bag,
    stored_values,
)
from gwcnet_ros.errors import BackendError
from gwcnet_ros.settings import DepthSettings, InferSettings, MatcherSettings

if TYPE_CHECKING:
    from gwcnet_ros.offline.survey import Survey

INSTALL = install_extra("bag")


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser, optional=True)
    parser.add_argument(
        "--write-calibration", type=Path, metavar="DIR", help="Write camera files that have the right camera's turn."
    )
    parser.add_argument("--focal-length", metavar="FLOAT", help=InferSettings.specs()["focal_length"].help)
    parser.add_argument(
        "--size", type=image_size, default=(640, 480), metavar="WxH", help="The camera's. Default: 640x480."
    )
    add_settings(parser, MatcherSettings)
    add_camera_arguments(
        parser,
        leave_out=("nav_range", "nav_min_valid", "min_depth", "max_depth", "use_color", "left_color_image", "max_rate"),
    )


def run(arguments: Namespace) -> int:
    return _check_recording(arguments) if arguments.left else _check_machine(arguments)


def _check_recording(arguments: Namespace) -> int:
    if arguments.write_calibration:
        check_unused(arguments.write_calibration, "--write-calibration")
    survey = _survey_bag(arguments) if is_bag(arguments) else _survey_images(arguments)
    findings = survey.findings()
    for subject, level, text in findings:
        print(f"{subject:13}{level:9}{text}")
    if arguments.write_calibration:
        survey.write_calibration(arguments.write_calibration)
        print(f"\nWrote {arguments.write_calibration}. Give it as `calibration`, with raw images and `rectify`.")
    return int(any(finding.level == "ERROR" for finding in findings))


def _survey_bag(arguments: Namespace) -> "Survey":
    from gwcnet_ros.cli.progress import counting_pairs
    from gwcnet_ros.offline.bags.check import survey_bag
    from gwcnet_ros.offline.bags.storage import open_bag
    from gwcnet_ros.stereo.matcher import StereoMatcher

    with open_bag(arguments.left) as bag:
        stored = stored_values(arguments)
        camera = find_camera(arguments, stored, bag.types)
        print(describe_camera(camera), end="\n\n", flush=True)
        matcher = StereoMatcher.from_settings(given_settings(arguments, MatcherSettings, stored))
        with counting_pairs(bag.count(camera.image_topic("left"))) as advance:
            return survey_bag(bag, camera, matcher, advance)


def _survey_images(arguments: Namespace) -> "Survey":
    from gwcnet_ros.cli.progress import counting_pairs
    from gwcnet_ros.offline.image_pairs import find_pairs
    from gwcnet_ros.offline.survey import survey_pairs

    source = find_pairs(arguments.left, arguments.right)
    with counting_pairs(source.expected) as advance:
        return survey_pairs(source, given_settings(arguments, InferSettings, stored_values(arguments)), advance)


def _check_machine(arguments: Namespace) -> int:
    from gwcnet_ros.evaluation.backend_check import installed_versions
    from gwcnet_ros.runtime.installing import has_nvidia_gpu
    from gwcnet_ros.runtime.selection import CANDIDATES

    settings, (width, height) = given_settings(arguments, MatcherSettings, stored_values(arguments)), arguments.size
    logging.getLogger("gwcnet_ros").setLevel(logging.ERROR)  # the report says it all
    gpu = "an NVIDIA GPU" if has_nvidia_gpu() else "no NVIDIA GPU"
    print(f"gwcnet_ros {__version__}, Python {platform.python_version()}, {platform.machine()}, {gpu}")
    print(", ".join(f"{name} {version}" for name, version in installed_versions().items()))
    print(f"\n{settings.model} at {width}x{height}, range {settings.disparity_range}:")
    names = list(CANDIDATES) if settings.backend == "auto" else [settings.backend]
    passed = {name: _report(replace(settings, backend=name), arguments.size) for name in names}
    chosen = next((name for name in names if passed[name]), None)
    if chosen is None:
        print("\nNo back end works.")
        return 1
    why = f"the first of {', '.join(names)} that passes" if settings.backend == "auto" else "as asked"
    print(f"\nThe node will use {chosen}, {why}.")
    scale = given_settings(arguments, DepthSettings, stored_values(arguments)).scale
    _report_rate(replace(settings, backend=chosen), arguments.size, scale)
    return int(any(passed[name] is False for name in names[: names.index(chosen)]))


def _report_rate(settings: MatcherSettings, size: tuple[int, int], scale: float) -> None:
    from gwcnet_ros.evaluation.rate import WANTED_RATE, faster_rate, measure_rate

    rate = measure_rate(settings, size, scale)
    print(f"Expect up to {rate.hertz:.1f} Hz from a {size[0]}x{size[1]} camera, with depth, the cloud and nav/*.")
    if rate.hertz >= WANTED_RATE:
        return
    if faster := faster_rate(rate, settings, size):
        chosen = f"scale:={faster.scale:g} disparity_range:={faster.disparity_range}"
        print(f"That is under {WANTED_RATE} Hz. `{chosen}` reaches {faster.hertz:.1f} Hz, and sees as near.")
    else:
        print(f"No `scale` reaches {WANTED_RATE} Hz with this model on this machine.")


def _report(settings: MatcherSettings, size: tuple[int, int]) -> bool | None:
    """Whether the back end passes; None if it cannot start."""
    from gwcnet_ros.cli.progress import prepare_with_progress
    from gwcnet_ros.evaluation.backend_check import examine
    from gwcnet_ros.stereo.matcher import StereoMatcher

    label = f"  {settings.backend:10}"
    try:
        matcher = StereoMatcher.from_settings(settings)
    except BackendError as error:
        print(f"{label}absent  {error}")
        return None
    try:
        prepare_with_progress(matcher, size)
        score, seconds = examine(matcher, *size)
    except BackendError as error:
        print(f"{label}FAILS   {matcher.backend.description}: {error}")
        return False
    finally:
        matcher.close()
    print(
        f"{label}passes  {1e3 * seconds:.1f} ms a pair; {matcher.backend.description}; {score}",
        *matcher.backend.warnings,
    )
    return True
