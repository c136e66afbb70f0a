"""Make the model better on your own scenes, from a recording without labels."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from gwcnet_ros.atomic import check_unused
from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.cli.recordings import add_camera_arguments, add_inputs, open_calibrated_pairs, stored_values
from gwcnet_ros.cli.train import add_run_arguments, hand_over
from gwcnet_ros.errors import SettingError
from gwcnet_ros.settings import InferSettings, MatcherSettings

INSTALL = install_extra("train,bag")
TEACHER = "gwcnet-hd"
UNUSED = "nav_range", "nav_min_valid", "min_depth", "max_depth", "use_color", "left_color_image", "frame_id", "max_rate"


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_run_arguments(parser)
    parser.add_argument("--teacher", default=TEACHER, metavar="MODEL", help=f"What labels. Default: {TEACHER}.")
    parser.add_argument("--focal-length", metavar="FLOAT", help=InferSettings.specs()["focal_length"].help)
    add_settings(parser, MatcherSettings)
    add_camera_arguments(parser, leave_out=UNUSED)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.training.distributed import join_process_group
    from gwcnet_ros.training.recipe import load_recipe
    from gwcnet_ros.training.trainer import train

    settings, pairs = given_settings(arguments, MatcherSettings, stored_values(arguments)), arguments.out / "pairs"
    recipe = load_recipe("adapt", arguments.set, start_from=settings.model, data=[str(pairs)])
    if pairs.is_dir() and not arguments.resume:
        raise SettingError(f"{arguments.out} already holds a run. Add --resume to go on, or choose another --out.")
    if pairs.is_dir():
        print(f"Going on with the pairs in {pairs}.", flush=True)
    else:
        check_unused(arguments.out)
        _gather(arguments, settings, pairs)
    with join_process_group() as group:
        folder = train(recipe, arguments.out, group, arguments.resume, arguments.workers).folder
    hand_over(recipe, folder)
    _report(settings, folder.model, pairs, arguments.out / "pictures")


def _gather(arguments: Namespace, settings: MatcherSettings, folder: Path) -> None:
    from tqdm import tqdm

    from gwcnet_ros.adaptation.folder import write_pairs
    from gwcnet_ros.adaptation.selection import pick_pairs
    from gwcnet_ros.cli.progress import counting_pairs
    from gwcnet_ros.stereo.matcher import StereoMatcher
    from gwcnet_ros.stereo.pipeline import StereoPipeline

    with open_calibrated_pairs(arguments) as (source, camera), counting_pairs(source.expected) as advance:
        teacher = StereoMatcher.from_settings(replace(settings, model=arguments.teacher))
        picks = pick_pairs(source.read(), StereoPipeline(StereoMatcher.from_settings(settings), camera), advance)
    print(f"Labelling {len(picks)} pairs with {arguments.teacher}.", flush=True)
    write_pairs(folder, tqdm(picks, unit="pair", disable=None, leave=False), len(picks), teacher)


def _report(settings: MatcherSettings, model: Path, pairs: Path, pictures: Path) -> None:
    from gwcnet_ros.adaptation.folder import pairs_aside
    from gwcnet_ros.adaptation.verdict import compare
    from gwcnet_ros.stereo.files import write_image
    from gwcnet_ros.stereo.matcher import StereoMatcher

    old, new = (StereoMatcher.from_settings(replace(settings, model=name)) for name in (settings.model, str(model)))
    report, comparisons = compare((old, new), pairs_aside(pairs))
    pictures.mkdir(exist_ok=True)
    for index, picture in enumerate(comparisons):
        write_image(pictures / f"{index}.png", picture)
    print(f"\n{report}\nEach picture in {pictures} has a view, its disparity before, and after.")
