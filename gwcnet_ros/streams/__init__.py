"""Streams of stereo pairs, without rclpy: ROS messages, bags, folders and videos."""
