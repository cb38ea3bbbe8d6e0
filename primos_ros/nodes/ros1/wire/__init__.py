"""A small ROS 1 client. It imports no ROS: rospy cannot be loaded beside rclpy."""
