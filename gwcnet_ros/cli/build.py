"""Build and cache the TensorRT engine now, so that the node starts at once."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings, image_size
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.errors import BackendError
from gwcnet_ros.ros.launch.plan import NAMESPACE, NODE_NAME
from gwcnet_ros.settings import DepthSettings, MatcherSettings

INSTALL = install_extra("desktop")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--size", type=image_size, required=True, metavar="WxH", help="Size of one camera's images.")
    parser.add_argument("--params-file", type=Path, help="The node's parameter file. Flags override it.")
    parser.add_argument("--node", default=f"/{NAMESPACE}/{NODE_NAME}", help="The node's full name in that file.")
    parser.add_argument("--scale", help="The node's `scale`.")
    add_settings(parser, MatcherSettings)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.cli.progress import prepare_with_progress
    from gwcnet_ros.ros.launch.parameter_file import read_parameters
    from gwcnet_ros.stereo.matcher import StereoMatcher
    from gwcnet_ros.stereo.views import scaled_size

    stored = read_parameters(arguments.params_file, arguments.node) if arguments.params_file else {}
    settings = given_settings(arguments, MatcherSettings, stored)
    if settings.backend not in ("auto", "tensorrt"):
        raise BackendError(f"`backend` is {settings.backend}, which has no engine to build.")
    matcher = StereoMatcher.from_settings(replace(settings, backend="tensorrt"))
    (width, height), scale = arguments.size, given_settings(arguments, DepthSettings, stored).scale
    prepare_with_progress(matcher, scaled_size(width, height, scale))
    if matcher.backend.uncached:
        raise BackendError("The engine works, but could not be kept. Give --engine-cache, here and to the node.")
    print(f"Ready: {matcher.backend.description}.")
