"""A camera and a consumer around a real node, for the demo, the benchmark and the tests."""
