# What runs somebody's own program as a participant: see docs/apps.md.
file(GLOB clocks CONFIGURE_DEPENDS ../clock/*.cpp)
add_executable(discobench-app command.cpp supervisor.cpp ../link/agent_link.cpp ${clocks})
set_target_properties(discobench-app PROPERTIES UNITY_BUILD ON)
target_link_libraries(discobench-app PRIVATE common discobench_proto_lite)
target_link_options(discobench-app PRIVATE LINKER:--gc-sections)

# It is loaded into any program, so it needs only the C library, and shows only the calls that it takes over.
file(GLOB parser CONFIGURE_DEPENDS "${DISCOBENCH_ROOT}/common/rtps/*.cpp")
set(tap announced_bytes faults/loss faults/outage libc meter sockets/send_buffer sockets/socket_log sockets/sockets tap wire_tracker wire_watch)
list(TRANSFORM tap REPLACE "(.+)" "../\\1.cpp")
add_library(discobench-app-tap MODULE blocks.cpp domain_guard.cpp lab_interface.cpp old_libc.c other_calls.cpp raw_waits.cpp tap.cpp
            ${clocks} ${tap} ${parser})
set(shown ${taken_calls} ${other_waits} getifaddrs recvmmsg sendmmsg socket __recv_chk __recvfrom_chk)
file(CONFIGURE OUTPUT shown.map CONTENT "{ global: ${shown}; local: *; };")
set_target_properties(discobench-app-tap PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${DISCOBENCH_PROGRAMS}"
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 LINK_LIBRARIES "")
add_dependencies(discobench-app-tap discobench_proto_lite)
target_include_directories(discobench-app-tap SYSTEM PRIVATE
                           $<TARGET_PROPERTY:discobench_proto_lite,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(discobench-app-tap PRIVATE -ffunction-sections -fno-sanitize=all)
target_link_options(discobench-app-tap PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:--gc-sections
                    LINKER:--no-undefined "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/shown.map")
# Before 2.34, the C library has these parts in files of their own. See old_libc.c.
target_link_options(discobench-app-tap PRIVATE "LINKER:--push-state,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0,--pop-state")
set_source_files_properties(old_libc.c PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
install(TARGETS discobench-app)
install(TARGETS discobench-app-tap DESTINATION "${CMAKE_INSTALL_BINDIR}")
