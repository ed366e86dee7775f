discobench_proto_library(discobench_proto FILES participant campaign results network agent live lab model observation view)

file(GLOB declared CONFIGURE_DEPENDS RELATIVE "${DISCOBENCH_ROOT}/testapp" "${DISCOBENCH_ROOT}/testapp/*/middleware.cmake")
foreach(file IN LISTS declared)
  unset(how_to_add)
  include("${DISCOBENCH_ROOT}/testapp/${file}")
  if(how_to_add)
    cmake_path(GET file PARENT_PATH name)
    string(APPEND optional_middlewares "{\"${name}\", \"${how_to_add}\"},")
  endif()
endforeach()
configure_file(optional_middlewares.hpp.in discobench_proto/proto/optional_middlewares.hpp)

discobench_proto_library(discobench_rpc GRPC FILES agent lab)
target_compile_options(discobench_rpc PRIVATE -O0) # Stubs, which only pass calls on
target_link_libraries(discobench_rpc PUBLIC discobench_proto PkgConfig::grpc)

# The headers that nearly every folder includes, compiled once.
file(CONFIGURE OUTPUT nothing.cc CONTENT "")
add_library(discobench_headers STATIC "${CMAKE_CURRENT_BINARY_DIR}/nothing.cc")
target_link_libraries(discobench_headers PUBLIC discobench_proto spdlog::spdlog Threads::Threads)
target_precompile_headers(discobench_headers PRIVATE
  <algorithm> <chrono> <condition_variable> <deque> <filesystem> <functional> <map> <optional> <set> <span> <sstream>
  <thread> <variant> <fmt/format.h> <spdlog/spdlog.h> <proto/agent.pb.h>)
