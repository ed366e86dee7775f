pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_library(LIBCSV csv REQUIRED)
# The build of Chart.js for a plain <script>: version 4's name for it, then version 3's.
find_file(CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js REQUIRED
          PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist NO_DEFAULT_PATH)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM sources main.cpp)
add_library(discobench_monitor STATIC ${sources})
target_link_libraries(discobench_monitor
  PUBLIC discobench_common
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json PkgConfig::httplib OpenSSL::SSL prometheus-cpp::core
          "${LIBCSV}")

set(chart_library "${CMAKE_CURRENT_BINARY_DIR}/chart-library.js")
configure_file("${CHART_JS}" "${chart_library}" COPYONLY)
file(GLOB pages CONFIGURE_DEPENDS web/*.html web/*.css web/*.js)
discobench_embed(discobench_monitor web_file ${pages} "${chart_library}")

add_executable(discobench-monitor main.cpp)
discobench_command_line_sources(main.cpp)
target_link_libraries(discobench-monitor PRIVATE discobench_monitor CLI11::CLI11)
install(TARGETS discobench-monitor)
