"""Turn a checkpoint into a model folder, which every back end can run."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.settings import ExportSettings

INSTALL = install_extra("train")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("checkpoint", help="Ours, the authors' or OpenStereo's; or a model to export again.")
    parser.add_argument("--out", type=Path, required=True, help="A new or empty folder.")
    add_settings(parser, ExportSettings)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.export.model_folder import export_model

    export_model(arguments.checkpoint, arguments.out, given_settings(arguments, ExportSettings))
    print(f"Wrote {arguments.out}. Run it with model:={arguments.out.resolve()}")
