"""Cameras, calibration formats, rectification and alignment."""
