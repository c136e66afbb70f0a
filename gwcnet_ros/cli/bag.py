"""Copy a ROS 2 bag, with the node's outputs added. It needs no ROS."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gwcnet_ros.cli.flags import add_settings, given_settings
from gwcnet_ros.cli.installing import install_extra
from gwcnet_ros.cli.recordings import add_camera_arguments, describe_camera, find_camera, namespace_of, stored_values
from gwcnet_ros.settings import MatcherSettings

INSTALL = install_extra("bag")
TOPICS = ("disparity", "depth/image_rect", "depth/camera_info", "points2")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, help="A bag's folder, or its .mcap or .db3 file.")
    parser.add_argument("--out", type=Path, required=True, help="The new bag's folder.")
    parser.add_argument(
        "--topics", nargs="+", action="extend", metavar="TOPIC", help=f"Outputs to add. Default: {' '.join(TOPICS)}."
    )
    add_camera_arguments(parser)
    add_settings(parser, MatcherSettings)


def run(arguments: Namespace) -> int:
    from gwcnet_ros.cli.progress import counting_pairs, print_summary
    from gwcnet_ros.offline.bags.depth import DepthAdder
    from gwcnet_ros.offline.bags.feed import image_topics
    from gwcnet_ros.offline.bags.storage import open_bag

    stored, namespace = stored_values(arguments), namespace_of(arguments)
    model = given_settings(arguments, MatcherSettings, stored)
    with open_bag(arguments.bag) as bag:
        camera = find_camera(arguments, stored, bag.types)
        print(describe_camera(camera), flush=True)
        topics = [topic.removeprefix(f"{namespace}/") for topic in arguments.topics or TOPICS]
        adder = DepthAdder(bag, arguments.out, topics, namespace, camera, model)
        with counting_pairs(adder.expected_pairs) as advance:
            summary = adder.run(advance)
        for topic in image_topics(camera):
            if single := bag.count(topic) - summary.pairs:
                print(f"{single} images on {topic} have no partner; `gwcnet check` on the bag says more.")
    return print_summary(summary, f"new messages to {arguments.out}")
