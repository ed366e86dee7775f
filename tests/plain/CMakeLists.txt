# Programs that use a library the way its manual says. They share no code with discobench.
# With -S on this folder they build alone, against another release.
cmake_minimum_required(VERSION 3.22)
project(discobench-plain LANGUAGES C CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

include(../../cmake/FastDDS.cmake)
add_executable(plain-fastdds fastdds.cpp)
target_link_libraries(plain-fastdds PRIVATE ${fastdds_library} fastcdr)
if(fastdds_library STREQUAL fastrtps)
  add_executable(plain-fastdds-endpoint fastdds_endpoint.cpp)
  target_link_libraries(plain-fastdds-endpoint PRIVATE ${fastdds_library} fastcdr)
  add_executable(plain-fastdds-table fastdds_table.cpp)
  target_link_libraries(plain-fastdds-table PRIVATE ${fastdds_library} fastcdr)
endif()

find_package(CycloneDDS REQUIRED)
add_executable(plain-cyclonedds cyclonedds.c)
target_link_libraries(plain-cyclonedds PRIVATE CycloneDDS::ddsc)
add_executable(plain-cyclonedds-endpoint cyclonedds_endpoint.c)
target_link_libraries(plain-cyclonedds-endpoint PRIVATE CycloneDDS::ddsc)
idlc_generate(TARGET plain_shapes FILES shapes.idl)
add_executable(plain-cyclonedds-table cyclonedds_table.c)
target_link_libraries(plain-cyclonedds-table PRIVATE plain_shapes CycloneDDS::ddsc)
