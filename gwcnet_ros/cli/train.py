"""Train a network from a recipe."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.installing import install_extra

INSTALL = install_extra("train")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", help="A shipped recipe, such as gwcnet-rt, or a YAML file.")
    parser.add_argument("--out", type=Path, required=True, help="Folder for the checkpoint and the resolved recipe.")
    parser.add_argument(
        "--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="Override the recipe."
    )
    parser.add_argument("--resume", action="store_true", help="Go on with the run in --out.")
    parser.add_argument("--workers", type=int, help="Processes that draw scenes. Default: half the cores.")


def run(arguments: Namespace) -> None:
    from gwcnet_ros.training.recipe import load_recipe
    from gwcnet_ros.training.trainer import Trainer

    trainer = Trainer(load_recipe(arguments.recipe, arguments.set), arguments.out, arguments.resume)
    trainer.run(arguments.workers)
    print(f"Wrote {trainer.checkpoint}. `gwcnet export` turns it into a model folder.")
