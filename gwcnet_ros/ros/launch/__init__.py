"""The launch files' decisions, and parameter files. None of it needs rclpy."""
