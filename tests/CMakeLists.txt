# Unit tests, which mirror the source folders. The tests of the built programs are in system/.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${sources})
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
                      UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  string(REGEX REPLACE ".*/unit/([a-z]+)/.*" "\\1" folder "${source}")
  string(REGEX REPLACE "^tap$" testapp folder ${folder})
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_compile_options(unit-tests PRIVATE -O0) # They compile twice as fast
target_compile_definitions(unit-tests PRIVATE DISCOBENCH_UNIT_TESTS="${CMAKE_CURRENT_SOURCE_DIR}/unit")
target_link_libraries(unit-tests PRIVATE
  agent_run manager_advice manager_config manager_lab_model manager_lab_remote manager_terminal monitor_charts monitor_watch
  discobench_wire GTest::gmock_main rapidcheck SQLite::SQLite3)

# The method of the latency and throughput tests, here with the full schema in place of the lite one.
file(GLOB exchange CONFIGURE_DEPENDS "${DISCOBENCH_ROOT}/testapp/exchange/*.cpp")
list(FILTER exchange EXCLUDE REGEX "/session.cpp$")
list(APPEND exchange ../testapp/core/flows.cpp ../testapp/core/tracker.cpp ../tap/announced_bytes.cpp ../tap/meter.cpp ../tap/wire_tracker.cpp
     ../tap/app/domain_guard.cpp ../testapp/zenoh/graph.cpp ../testapp/ros/messages.cpp ../testapp/ros/process.cpp)
target_sources(unit-tests PRIVATE ${exchange})
set_source_files_properties(${exchange} PROPERTIES UNITY_GROUP testapp)

# Cyclone DDS's configuration, which needs no library, for the releases that are not installed.
set(configuration core/addresses core/qos_file cyclonedds/config cyclonedds/discovery cyclonedds/streams
                  cyclonedds/settings)
list(TRANSFORM configuration REPLACE "(.+)" "../testapp/\\1.cpp")
target_sources(unit-tests PRIVATE ${configuration})
set_source_files_properties(${configuration} PROPERTIES UNITY_GROUP testapp)
target_compile_definitions(unit-tests PRIVATE "DISCOBENCH_VENDORS_BY_ROOT={\"CycloneDDS\", \"Cyclone DDS\"},")
discobench_embed(unit-tests built_in_profile "${DISCOBENCH_ROOT}/qos/cyclonedds/default.xml")

add_subdirectory(plain)

# Every build compiles this, so that it keeps up with gRPC.
add_library(unseen_order OBJECT sanitizers/unseen_order.cpp)
target_link_libraries(unseen_order PRIVATE PkgConfig::grpc)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize=thread")
  foreach(program discobench discobench-agent unit-tests)
    target_link_libraries(${program} PRIVATE unseen_order)
    target_link_options(${program} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/sanitizers/own_templates.map")
  endforeach()
endif()
