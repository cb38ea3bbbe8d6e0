cmake_minimum_required(VERSION 3.16)
project(controller_manager_msgs)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)

if(PYTHON_ONLY)
  include(../python_only.cmake)
endif()

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/ChainConnection.msg
  msg/ControllerState.msg
  srv/ListControllers.srv
  srv/SwitchController.srv
  DEPENDENCIES builtin_interfaces)

set_property(TARGET ${PROJECT_NAME}__rosidl_generator_c PROPERTY UNITY_BUILD OFF)

ament_package()
