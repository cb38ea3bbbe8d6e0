# scripts/run includes this before generating interfaces that only Python will use.
# C++ is over half of the build, and parsing the headers once for each library saves more.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
