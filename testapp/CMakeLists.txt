# Also builds on its own, against whichever libraries CMake finds: see docs/middleware.md.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(discobench-testapp LANGUAGES C CXX)
  include(../cmake/Project.cmake)
  add_subdirectory(../common common)
endif()

set(DISCOBENCH_MIDDLEWARES "fastdds;cyclonedds" CACHE STRING "The test applications to build")

discobench_optimise_fully()
discobench_proto_library(discobench_proto_lite LITE FILES participant)

# What the tap computes, apart from the calls that it takes over, so that it can be tested alone.
add_library(discobench_wire STATIC tap/protection.cpp tap/rtps.cpp)
target_link_libraries(discobench_wire PUBLIC common OpenSSL::Crypto)

# Objects, not an archive: the linker would otherwise leave out the tap, which nothing here calls.
add_library(discobench_testapp OBJECT
  clock/slowdown.cpp core/library.cpp core/main.cpp core/qos_file.cpp core/tracker.cpp
  tap/libc.cpp tap/tap.cpp
  exchange/histogram.cpp exchange/pinger.cpp exchange/receiver.cpp exchange/sample.cpp exchange/sender.cpp
  exchange/session.cpp exchange/party.cpp exchange/streamer.cpp)
set_target_properties(discobench_testapp PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(discobench_testapp PUBLIC discobench_wire discobench_proto_lite ${CMAKE_DL_LIBS})

# discobench_testapp(MIDDLEWARE SOURCE...) defines the program discobench-testapp-MIDDLEWARE.
function(discobench_testapp middleware)
  set(target discobench-testapp-${middleware})
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${target} PRIVATE discobench_testapp)
  target_link_options(${target} PRIVATE LINKER:--gc-sections LINKER:--exclude-libs,libprotobuf-lite.a:libpugixml.a)
  foreach(call bind recvfrom recvmsg sendmsg sendto setsockopt
               clock_gettime clock_nanosleep epoll_wait gettimeofday nanosleep poll pthread_cond_clockwait
               pthread_cond_timedwait pthread_mutex_clocklock pthread_mutex_timedlock select sem_timedwait
               timerfd_settime)
    target_link_options(${target} PRIVATE LINKER:--export-dynamic-symbol=${call})
  endforeach()
  discobench_embed(${target} built_in_profile
    "${DISCOBENCH_ROOT}/qos/${middleware}/benchmark.xml" "${DISCOBENCH_ROOT}/qos/${middleware}/default.xml")
  install(TARGETS ${target})
endfunction()

foreach(middleware IN LISTS DISCOBENCH_MIDDLEWARES)
  add_subdirectory(${middleware})
endforeach()
