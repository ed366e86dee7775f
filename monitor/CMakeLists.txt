add_library(discobench_monitor STATIC
  export/csv.cpp
  export/filter.cpp
  export/json.cpp
  export/markdown.cpp
  export/tables.cpp
  monitor.cpp
  store/database.cpp
  store/store.cpp
  summary.cpp)
target_link_libraries(discobench_monitor
  PUBLIC discobench_common
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json)
