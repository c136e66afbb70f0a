"""Learns a robot's own scenes from a recording without labels."""
