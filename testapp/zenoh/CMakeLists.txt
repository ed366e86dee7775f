find_package(zenohc 1.7 QUIET HINTS "${DISCOBENCH_ROOT}/build/zenoh")
if(NOT zenohc_FOUND)
  message(STATUS "Zenoh: not found, and left out")
  return()
endif()

discobench_testapp(zenoh config.cpp endpoints.cpp graph.cpp json5.cpp participant.cpp samples.cpp ../../tap/clock/other_waits.cpp)
set(target discobench-testapp-zenoh)
target_link_options(${target} PRIVATE LINKER:-z,now) # Not while it is timed
foreach(call IN LISTS other_waits)
  target_link_options(${target} PRIVATE LINKER:--export-dynamic-symbol=${call})
endforeach()

# The library alone goes with the program: the folder that it came from has a C++ runtime of its own.
get_target_property(library zenohc::lib IMPORTED_LOCATION)
set(copy "${DISCOBENCH_PROGRAMS}/libzenohc.so")
configure_file("${library}" "${copy}" COPYONLY)
target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:zenohc::lib,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_options(${target} PRIVATE "-L${DISCOBENCH_PROGRAMS}")
target_link_libraries(${target} PRIVATE -lzenohc)
set_target_properties(${target} PROPERTIES BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN:$ORIGIN/../lib/discobench")
install(FILES "${copy}" DESTINATION lib/discobench)
