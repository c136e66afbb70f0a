"""Calibration files, told apart by their content."""

from gwcnet_ros.rig.formats.base import CalibrationFile
from gwcnet_ros.rig.formats.reading import read_calibration

__all__ = ["CalibrationFile", "read_calibration"]
