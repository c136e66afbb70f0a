"""Image files and videos in, result files out."""
