"""Scenes, losses, the trainer and export. Needs torch."""
