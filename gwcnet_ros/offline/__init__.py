"""Recordings in, results out: image files, videos and bags."""
