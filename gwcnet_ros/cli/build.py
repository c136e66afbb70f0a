"""Build and cache the TensorRT engine now, so that the node starts at once."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from gwcnet_ros.cli.flags import add_settings, given_settings, image_size
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.cli.recordings import add_node_arguments, stored_values
from gwcnet_ros.errors import BackendError
from gwcnet_ros.settings import DepthSettings, MatcherSettings

INSTALL = install_extra("desktop")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--size", type=image_size, required=True, metavar="WxH", help="Size of one camera's images.")
    add_node_arguments(parser)
    parser.add_argument("--scale", help="The node's `scale`.")
    add_settings(parser, MatcherSettings)


def run(arguments: Namespace) -> None:
    from gwcnet_ros.cli.progress import prepare_with_progress
    from gwcnet_ros.stereo.matcher import StereoMatcher
    from gwcnet_ros.stereo.views import scaled_size

    stored = stored_values(arguments)
    settings = given_settings(arguments, MatcherSettings, stored)
    if settings.backend not in ("auto", "tensorrt"):
        raise BackendError(f"`backend` is {settings.backend}, which has no engine to build.")
    matcher = StereoMatcher.from_settings(replace(settings, backend="tensorrt"))
    (width, height), scale = arguments.size, given_settings(arguments, DepthSettings, stored).scale
    prepare_with_progress(matcher, scaled_size(width, height, scale))
    if matcher.backend.uncached:
        raise BackendError("The engine works, but could not be kept. Give --engine-cache, here and to the node.")
    print(f"Ready: {matcher.backend.description}.")
