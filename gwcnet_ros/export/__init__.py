"""Model folders and their graphs."""
