"""The link to a robot that runs ROS 1."""
