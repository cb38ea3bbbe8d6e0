"""The embedded simulator: a robot and its scene in MuJoCo, without ROS."""
