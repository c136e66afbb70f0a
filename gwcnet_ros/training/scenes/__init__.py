"""Procedural grey stereo pairs with exact disparity and visibility."""

from gwcnet_ros.training.scenes.generator import SceneGenerator, unseen_scenes

__all__ = ["SceneGenerator", "unseen_scenes"]
