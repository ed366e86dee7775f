if(DISCOBENCH_FUZZ)
  add_executable(fuzz-readers readers.cpp ../../tap/announced_bytes.cpp ../../tap/meter.cpp ../../tap/wire_tracker.cpp)
  target_link_options(fuzz-readers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz-readers OBJECT readers.cpp) # Only compiled, so that it keeps up with the readers
  target_compile_options(fuzz-readers PRIVATE -O0)
endif()
target_link_libraries(fuzz-readers PRIVATE manager_security manager_lab_inventory monitor_captures_campaign monitor_watch)
