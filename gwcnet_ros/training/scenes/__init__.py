"""Procedural grey stereo pairs with exact disparity and visibility."""

from gwcnet_ros.training.scenes.generator import SceneGenerator

__all__ = ["SceneGenerator"]
