cmake_minimum_required(VERSION 3.22)
project(discobench LANGUAGES C CXX)

include(cmake/Project.cmake)
option(DISCOBENCH_TESTS "Build the unit tests" ON)

find_package(CLI11 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(monitor)
