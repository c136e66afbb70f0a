"""Calibrates a rig from pictures of a board."""
