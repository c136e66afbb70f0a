"""Measure disparity error on a dataset, beside SGBM; and, on drives, what a robot would hit."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import product
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.errors import SettingError
from gwcnet_ros.settings import MatcherSettings

INSTALL = install_extra("desktop")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="A dataset's folder, as downloaded, or a list file.")
    parser.add_argument("--list-root", type=Path, metavar="DIR", help="Where a list's paths start. Default: beside it.")
    parser.add_argument(
        "--split",
        choices=("auto", "all", "train", "val"),
        default="auto",
        help="The paper's splits. `auto` is `val` for Scene Flow and for the paper's networks, and otherwise `all`.",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="Write every figure, for each pair too.")
    parser.add_argument("--error-maps", type=Path, metavar="DIR", help="Write a picture of each pair's errors.")
    parser.add_argument(
        "--submission", type=Path, metavar="DIR", help="Instead of scoring, write KITTI's test pairs for its server."
    )
    parser.add_argument(
        "--model",
        action="append",
        dest="models",
        metavar="STR",
        help="A shipped name, a model folder or a checkpoint; repeat it to compare several. Default: gwcnet-rt.",
    )
    add_settings(parser, MatcherSettings, leave_out=("model",))


def run(arguments: Namespace) -> None:
    from tqdm import tqdm

    from gwcnet_ros.evaluation import reports
    from gwcnet_ros.evaluation.drive_scores import count_drive
    from gwcnet_ros.evaluation.drives import find_drives
    from gwcnet_ros.evaluation.layouts import open_dataset
    from gwcnet_ros.evaluation.methods import SGBM, open_method
    from gwcnet_ros.evaluation.scoring import outcomes, select_pairs

    settings = given_settings(arguments, MatcherSettings)
    names = dict.fromkeys(arguments.models or [settings.model])
    if arguments.submission and (len(names) > 1 or arguments.json or arguments.error_maps):
        raise SettingError("--submission takes one --model, and no --json or --error-maps: test pairs have no labels.")
    if arguments.json:
        reports.check_report_path(arguments.json)
    dataset = open_dataset(arguments.dataset, arguments.list_root)
    drives = [] if arguments.dataset.is_file() else find_drives(dataset.pairs)
    models = [open_method(replace(settings, model=name)) for name in names]
    dataset, split = select_pairs(dataset, "test" if arguments.submission else arguments.split, models)
    pairs = tqdm(dataset.pairs, unit="pair", disable=None, leave=False)

    if arguments.submission:
        folder = reports.submission_folder(arguments.submission, dataset.benchmark)
        for outcome in outcomes(models, pairs, dataset.benchmark):
            reports.write_submission(folder, outcome)
        print(f"Wrote {len(dataset.pairs)} files to {folder}. Zip the content of {arguments.submission} to submit it.")
        return

    report = reports.Report(dataset, split, [*models, SGBM])
    for outcome in outcomes([*models, SGBM], pairs, dataset.benchmark):
        report.add(outcome)
        if arguments.error_maps:
            report.write_error_map(arguments.error_maps, outcome)
    for drive, model in product(drives, models):
        assert model.matcher
        for counts in tqdm(count_drive(model.matcher, drive), drive.name, len(drive.pairs), leave=False, disable=None):
            report.add_drive_frame(model, drive.name, counts)
    print(report.table())
    if arguments.json:
        reports.write_report(arguments.json, report.as_json())
