"""Datasets, error metrics, the SGBM baseline and timing."""
