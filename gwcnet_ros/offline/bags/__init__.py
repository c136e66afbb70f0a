"""ROS 2 bags, through the rosbags library."""
