"""Plays a still pair as a stereo camera would."""

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from gwcnet_ros.evaluation.sample import CalibratedPair, sample_pair
from gwcnet_ros.ros.conversion import to_ros
from gwcnet_ros.ros.launch.plan import NAMESPACE, SAMPLE_FRAME
from gwcnet_ros.streams import messages
from gwcnet_ros.streams.synchroniser import SIDES


class Player:
    """Publishes `left|right/image_rect` and `camera_info` in the node's namespace."""

    def __init__(self, node: Node, pair: CalibratedPair) -> None:
        self._clock = node.get_clock()
        head = messages.header(0, SAMPLE_FRAME)
        self.images = [to_ros(messages.image(head, image)) for image in (pair.left, pair.right)]
        self.infos = [to_ros(messages.camera_info(head, camera)) for camera in pair.cameras]
        self._publishers = [node.create_publisher(CameraInfo, f"{side}/camera_info", 2) for side in SIDES]
        self._publishers += [node.create_publisher(Image, f"{side}/image_rect", 2) for side in SIDES]

    def publish(self) -> None:
        stamp = self._clock.now().to_msg()
        for publisher, message in zip(self._publishers, [*self.infos, *self.images], strict=True):
            message.header.stamp = stamp
            publisher.publish(message)


def sample_player(rate: float) -> Node:
    node = Node("sample_player", namespace=NAMESPACE)
    node.create_timer(1 / rate, Player(node, sample_pair()).publish)
    return node
