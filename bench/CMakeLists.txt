# Built with the tests. It links what the Fast DDS test application does of Fast DDS, and nothing of ours.
include("${DISCOBENCH_ROOT}/cmake/FastDDS.cmake")
discobench_optimise_fully()
add_executable(discobench-bare bare.cpp)
set_target_properties(discobench-bare PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(discobench-bare PRIVATE ${fastdds_library} fastcdr)
target_compile_definitions(discobench-bare PRIVATE ${fastdds_definitions})

add_executable(discobench-air air.cpp)
set_target_properties(discobench-air PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(discobench-air PRIVATE manager_lab_network manager_points_values)

if(TARGET discobench-testapp-zenoh)
  add_executable(discobench-bare-zenoh bare_zenoh.c)
  set_target_properties(discobench-bare-zenoh PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
                        BUILD_RPATH "${DISCOBENCH_PROGRAMS}")
  target_include_directories(discobench-bare-zenoh SYSTEM PRIVATE
                             $<TARGET_PROPERTY:zenohc::lib,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(discobench-bare-zenoh PRIVATE "-L${DISCOBENCH_PROGRAMS}" -lzenohc)
endif()
