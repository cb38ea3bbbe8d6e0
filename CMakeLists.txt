cmake_minimum_required(VERSION 3.16)
project(primos_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(trajectory_msgs REQUIRED)

if(PYTHON_ONLY)
  include(scripts/env/python_only.cmake)
endif()

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES action_msgs builtin_interfaces trajectory_msgs)
# CMake refuses to export NumPy's include folder when scripts/run keeps it inside this checkout.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
# Its sources do not survive a unity build.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_c PROPERTY UNITY_BUILD OFF)

# rosidl owns primos_ros/__init__.py in the install tree, which rules out
# ament_python_install_package. A REGEX filter would make --symlink-install copy.
if(NOT INTERFACES_ONLY)
  file(GLOB modules CONFIGURE_DEPENDS primos_ros/*.py primos_ros/py.typed)
  list(FILTER modules EXCLUDE REGEX "/__init__.py$")
  install(FILES ${modules} DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
  foreach(subpackage demos model motion tasks experience execution pouring sim learning studies nodes cli)
    install(DIRECTORY primos_ros/${subpackage} DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
  endforeach()
endif()

# One executable per node, and `primos`, all from one template.
function(install_executable name module)
  configure_file(scripts/env/executable.in bin/${name} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION lib/${PROJECT_NAME})
endfunction()
foreach(node recorder executor simulator gazebo rehearsal scale)
  install_executable(${node} primos_ros.nodes.${node}.node)
endforeach()
install_executable(fitter primos_ros.nodes.fitter)
install_executable(ros1_link primos_ros.nodes.ros1.node)
install_executable(primos primos_ros.cli.main)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/primos DESTINATION bin)

install(PROGRAMS scripts/darias_ros1.py DESTINATION share/${PROJECT_NAME})
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # The installed nodes, with no more than rosdep installs. scripts/test runs the whole suite.
  set(suites test_fitter recorder/test_recorder)
  find_package(control_msgs QUIET)
  if(control_msgs_FOUND)
    list(APPEND suites executor/test_controllers)
  endif()
  foreach(suite ${suites})
    get_filename_component(name ${suite} NAME)
    ament_add_pytest_test(${name} test/nodes/${suite}.py TIMEOUT 300
      WORKING_DIRECTORY ${PROJECT_BINARY_DIR} ENV "PYTEST_ADDOPTS=-opythonpath=test")
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
