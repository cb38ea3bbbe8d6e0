"""The build without ROS; setup.cfg describes it. colcon uses CMakeLists.txt instead."""

from setuptools import setup

setup()
