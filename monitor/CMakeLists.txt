pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_library(SQLITECPP NAMES libSQLiteCpp.a SQLiteCpp REQUIRED)
find_library(LIBCSV csv REQUIRED)
# The build of Chart.js for a plain <script>: version 4's name for it, then version 3's.
find_file(CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js REQUIRED
          PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist NO_DEFAULT_PATH)

discobench_folder(monitor/results USES common/program common/schema LINKS "${SQLITECPP}" SQLite::SQLite3)
discobench_folder(monitor/table USES common/schema LINKS nlohmann_json::nlohmann_json)
discobench_folder(monitor/analysis USES monitor/results monitor/table LINKS "${LIBCSV}")
discobench_folder(monitor/analysis/compare USES monitor/analysis)
discobench_folder(monitor/captures/frames USES common/rtps common/schema LINKS PkgConfig::pcap ZLIB::ZLIB)
discobench_folder(monitor/captures/wire USES monitor/captures/frames)
discobench_folder(monitor/captures/findings USES monitor/captures/wire monitor/analysis)
discobench_folder(monitor/captures/campaign USES monitor/captures/findings LINKS nlohmann_json::nlohmann_json)
discobench_folder(monitor/export USES monitor/analysis/compare LINKS nlohmann_json::nlohmann_json)
discobench_folder(monitor/live USES monitor/results)
discobench_folder(monitor/view USES monitor/export monitor/captures/findings)
discobench_folder(monitor/report USES monitor/view)
discobench_folder(monitor/server USES monitor/live monitor/report
                  LINKS PkgConfig::httplib OpenSSL::SSL prometheus-cpp::core)
discobench_folder(monitor/watch USES monitor/server)
discobench_folder(monitor USES monitor/live monitor/report)
discobench_program(discobench-monitor monitor monitor_server CLI11::CLI11)

set(chart_library "${CMAKE_CURRENT_BINARY_DIR}/chart-library.js")
configure_file("${CHART_JS}" "${chart_library}" COPYONLY)
file(GLOB pages CONFIGURE_DEPENDS web/*.html web/*.css web/*.js)
discobench_embed(monitor_report web_file ${pages} "${chart_library}")
