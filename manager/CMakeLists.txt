file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER sources EXCLUDE REGEX "^(commands/.*|main.cpp|lab/keeper.cpp)$")
add_library(discobench_manager STATIC ${sources})
target_link_libraries(discobench_manager
  PUBLIC discobench_monitor OpenSSL::Crypto
  PRIVATE discobench_rpc PkgConfig::yaml)
file(GLOB levels CONFIGURE_DEPENDS "${DISCOBENCH_ROOT}/governance/*.xml")
discobench_embed(discobench_manager built_in_governance ${levels})
discobench_embed(discobench_manager built_in_script "${CMAKE_CURRENT_SOURCE_DIR}/lab/remote/host.sh")

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_executable(discobench main.cpp ${commands})
discobench_command_line_sources(main.cpp ${commands})
target_link_libraries(discobench PRIVATE discobench_manager CLI11::CLI11)

add_executable(discobench-lab lab/keeper.cpp)
target_link_libraries(discobench-lab PRIVATE discobench_common)

install(TARGETS discobench discobench-lab)
