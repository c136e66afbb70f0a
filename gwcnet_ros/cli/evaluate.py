"""Measure disparity error on a dataset, beside SGBM."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.settings import MatcherSettings

INSTALL = install_extra("desktop")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="A KITTI 2015, Middlebury or ETH3D folder, as downloaded.")
    add_settings(parser, MatcherSettings)


def run(arguments: Namespace) -> None:
    from tqdm import tqdm

    from gwcnet_ros.evaluation.datasets import open_dataset
    from gwcnet_ros.evaluation.scoring import compare_pairs, overall
    from gwcnet_ros.stereo.matcher import StereoMatcher

    dataset = open_dataset(arguments.dataset)
    comparisons = compare_pairs(StereoMatcher.from_settings(given_settings(arguments, MatcherSettings)), dataset)
    result, metric = (
        overall(list(tqdm(comparisons, total=len(dataset.pairs), disable=None, leave=False))),
        dataset.metric,
    )
    print(f"{dataset.name}, {len(dataset.pairs)} pairs, scored on {dataset.labels}")
    print(f"{'':8}{f'dense {metric} %':>15}{'dense EPE':>11}{'kept %':>8}{f'kept {metric} %':>14}")
    for name, score in (("gwcnet", result.ours), ("SGBM", result.sgbm)):
        print(
            f"{name:8}{score.dense[metric]:15.2f}{score.dense['EPE']:11.2f}{score.kept_percent:8.1f}{score.kept[metric]:14.2f}"
        )
    if result.sgbm.dense[metric] and result.sgbm.kept[metric]:
        dense, kept = (
            result.ours.dense[metric] / result.sgbm.dense[metric],
            result.ours.kept[metric] / result.sgbm.kept[metric],
        )
        print(f"{'ratio':8}{dense:15.2f}{kept:33.2f}")
