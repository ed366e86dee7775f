# The part that needs no schema, which is all that a test application links.
add_library(discobench_base STATIC descriptor.cpp error.cpp file.cpp log.cpp text.cpp units.cpp xml.cpp)
target_link_libraries(discobench_base PUBLIC spdlog::spdlog pugixml::pugixml Threads::Threads)

if(TARGET discobench_proto)
  add_library(discobench_common STATIC keys.cpp process.cpp testapp_options.cpp version.cpp)
  set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                              DISCOBENCH_VERSION="${DISCOBENCH_VERSION}")
  target_link_libraries(discobench_common PUBLIC discobench_base discobench_proto)
endif()
