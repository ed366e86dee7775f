file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM sources main.cpp)
add_library(discobench_monitor STATIC ${sources})
target_link_libraries(discobench_monitor
  PUBLIC discobench_common
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json)
