# The part that needs no schema, which is all that a test application links.
add_library(discobench_base STATIC descriptor.cpp error.cpp file.cpp text.cpp units.cpp xml.cpp)
discobench_prefer_static(pugixml pugixml::pugixml)
target_link_libraries(discobench_base PUBLIC fmt::fmt ${pugixml} Threads::Threads)

if(TARGET discobench_proto)
  add_library(discobench_common STATIC axes.cpp json.cpp keys.cpp log.cpp machine.cpp output.cpp process.cpp testapp_options.cpp version.cpp)
  set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                              DISCOBENCH_VERSION="${DISCOBENCH_VERSION}")
  target_link_libraries(discobench_common PUBLIC discobench_base discobench_proto spdlog::spdlog)
endif()
