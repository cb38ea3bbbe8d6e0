cmake_minimum_required(VERSION 3.16)
project(control_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(trajectory_msgs REQUIRED)

if(PYTHON_ONLY)
  include(../python_only.cmake)
endif()

rosidl_generate_interfaces(${PROJECT_NAME}
  action/FollowJointTrajectory.action
  action/GripperCommand.action
  msg/GripperCommand.msg
  msg/JointComponentTolerance.msg
  msg/JointTolerance.msg
  msg/SpeedScalingFactor.msg
  DEPENDENCIES trajectory_msgs)

set_property(TARGET ${PROJECT_NAME}__rosidl_generator_c PROPERTY UNITY_BUILD OFF)

ament_package()
