"""Train a network from a recipe, and export it."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.settings import ExportSettings

if TYPE_CHECKING:
    from gwcnet_ros.training.recipe import Recipe
    from gwcnet_ros.training.run_folder import RunFolder

INSTALL = install_extra("train")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "recipe",
        help="A YAML file, or finetune, adapt, gwcnet-rt, gwcnet-rt-gpu, gwcnet-rt-ground, gwcnet-rt-polish, "
        "gwcnet-hd, sceneflow, kitti2012, kitti2015 or ablation.",
    )
    add_run_arguments(parser)
    for flag, purpose in (("--data", "train"), ("--validation", "validate")):
        parser.add_argument(
            flag, nargs="+", action="extend", metavar="PATH", help=f"Datasets or list files to {purpose} on."
        )
    parser.add_argument(
        "--list-root", default="", metavar="DIR", help="Where a list's paths start. Default: beside it."
    )
    parser.add_argument("--start-from", metavar="MODEL", help="A shipped name, a model folder or a checkpoint.")
    parser.add_argument("--no-export", action="store_true", help="Stop at the checkpoints.")


def add_run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="Folder for the checkpoints, curves and model.")
    parser.add_argument(
        "--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="Override the recipe."
    )
    parser.add_argument("--resume", action="store_true", help="Go on with the run in --out, if there is one.")
    parser.add_argument("--workers", type=int, help="Processes that prepare samples. Default: half the cores.")


def run(arguments: Namespace) -> None:
    from gwcnet_ros.runtime.model import BareCheckpoint
    from gwcnet_ros.training.distributed import join_process_group
    from gwcnet_ros.training.recipe import load_recipe
    from gwcnet_ros.training.trainer import train

    recipe = load_recipe(arguments.recipe, arguments.set, **_given(arguments))
    with join_process_group() as group:
        if not group.leads:
            logging.getLogger("gwcnet_ros").setLevel(logging.ERROR)
        folder = train(recipe, arguments.out, group, arguments.resume, arguments.workers).folder
    if not group.leads:
        return
    command = BareCheckpoint(folder.result).export_command(folder.model)
    if arguments.no_export:
        print(f"Wrote {folder.result}. For the robot, run `{command}`.")
        return
    hand_over(recipe, folder)


def hand_over(recipe: "Recipe", folder: "RunFolder") -> None:
    from gwcnet_ros.export.model_folder import export_model
    from gwcnet_ros.training.abilities import check_abilities

    if not folder.model.exists():
        if recipe.data and recipe.start_from:
            check_abilities(recipe.start_from, str(folder.result))
        export_model(str(folder.result), folder.model, ExportSettings())
    print(f"Exported {folder.result}. Run it with model:={folder.model.resolve()}")


def _given(arguments: Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {"start_from": arguments.start_from} if arguments.start_from else {}
    for key in ("data", "validation"):
        if paths := getattr(arguments, key):
            given[key] = [{"path": path, "list_root": arguments.list_root} for path in paths]
    return given
