"""Model folders and the back ends that run them."""
