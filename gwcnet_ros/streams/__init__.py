"""ROS messages, handled without rclpy."""
