"""Live stereo depth for ROS 2 robots."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gwcnet_ros.errors import GwcNetError
    from gwcnet_ros.faults import Fault, FaultKind
    from gwcnet_ros.rig.lens import Camera
    from gwcnet_ros.rig.stereo_rig import StereoRig
    from gwcnet_ros.settings import DepthSettings
    from gwcnet_ros.stereo.frame import StereoFrame
    from gwcnet_ros.stereo.matcher import StereoMatcher, StereoResult
    from gwcnet_ros.stereo.pipeline import StereoPipeline

__version__ = "0.3.0"
__all__ = [
    "Camera",
    "DepthSettings",
    "Fault",
    "FaultKind",
    "GwcNetError",
    "StereoFrame",
    "StereoMatcher",
    "StereoPipeline",
    "StereoResult",
    "StereoRig",
]
_HOMES = ("errors", "faults", "settings", "rig.stereo_rig", "stereo.matcher", "stereo.pipeline")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that launch files and `gwcnet --help` do not wait for OpenCV."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
