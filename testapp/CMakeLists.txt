# Also builds on its own, against whichever libraries CMake finds: see docs/middleware.md.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(discobench-testapp LANGUAGES C CXX)
  include(../cmake/Project.cmake)
  add_subdirectory(../common common)
  add_subdirectory(../tap tap)
endif()

# Each folder with a middleware.cmake is a middleware. The core learns from these whose a QoS file is.
file(GLOB declared CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */middleware.cmake)
foreach(file IN LISTS declared)
  unset(qos_roots)
  include(${file})
  foreach(root IN LISTS qos_roots)
    string(APPEND vendors_by_root "{\"${root}\", \"${vendor}\"},")
  endforeach()
endforeach()
list(TRANSFORM declared REPLACE /.* "")
set(DISCOBENCH_MIDDLEWARES all CACHE STRING "The test applications to build")
if(DISCOBENCH_MIDDLEWARES STREQUAL all)
  set(DISCOBENCH_MIDDLEWARES ${declared})
endif()

discobench_optimise_fully()
discobench_layer(testapp/exchange tap)
discobench_layer(testapp/ros tap)
discobench_layer(testapp/core testapp/exchange testapp/ros tap/link)

# Objects, not an archive: the linker would otherwise leave out the tap, which nothing here calls.
file(GLOB core CONFIGURE_DEPENDS core/*.cpp exchange/*.cpp ros/*.cpp)
add_library(discobench_testapp OBJECT ${tap_sources} ${core})
target_compile_definitions(discobench_testapp PRIVATE "DISCOBENCH_VENDORS_BY_ROOT=${vendors_by_root}"
                           DISCOBENCH_VERSION="${DISCOBENCH_VERSION}")
set_target_properties(discobench_testapp PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(discobench_testapp PUBLIC discobench_wire discobench_proto_lite ${CMAKE_DL_LIBS})

# discobench_testapp(MIDDLEWARE SOURCE...) defines the program discobench-testapp-MIDDLEWARE.
function(discobench_testapp middleware)
  set(target discobench-testapp-${middleware})
  discobench_layer(testapp/${middleware} testapp/core)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${target} PRIVATE discobench_testapp)
  target_link_options(${target} PRIVATE LINKER:--gc-sections LINKER:--exclude-libs,libprotobuf-lite.a:libpugixml.a)
  foreach(call IN LISTS taken_calls ITEMS close) # Only an outage for TCP takes that over
    target_link_options(${target} PRIVATE LINKER:--export-dynamic-symbol=${call})
  endforeach()
  # Participants get no LD_LIBRARY_PATH, and only this older kind of path also serves the libraries' own needs.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  file(GLOB profiles CONFIGURE_DEPENDS "${DISCOBENCH_ROOT}/qos/${middleware}/*")
  discobench_embed(${target} built_in_profile ${profiles})
  install(TARGETS ${target})
endfunction()

foreach(middleware IN LISTS DISCOBENCH_MIDDLEWARES)
  add_subdirectory(${middleware})
endforeach()
