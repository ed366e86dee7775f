file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(discobench_agent STATIC ${sources})
target_link_libraries(discobench_agent PUBLIC discobench_common discobench_rpc PRIVATE prometheus-cpp::pull)

add_executable(discobench-agent main.cpp)
discobench_command_line_sources(main.cpp)
target_link_libraries(discobench-agent PRIVATE discobench_agent CLI11::CLI11)
install(TARGETS discobench-agent)
