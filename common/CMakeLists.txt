# What needs no schema, which is all that a test application links.
discobench_prefer_static(pugixml pugixml::pugixml)
discobench_folder(common NO_SCHEMA LINKS fmt::fmt ${pugixml} Threads::Threads)
discobench_folder(common/rtps NO_SCHEMA)
if(NOT DISCOBENCH_SANITIZED)
  target_compile_options(common_rtps PRIVATE $<$<CONFIG:Release>:-O2>) # It runs while participants are timed
endif()

if(TARGET discobench_proto)
  discobench_folder(common/schema USES common)
  discobench_folder(common/figures USES common/schema)
  discobench_folder(common/program USES common LINKS PkgConfig::icu)
  target_compile_definitions(common_program PRIVATE DISCOBENCH_VERSION="${DISCOBENCH_VERSION}")
endif()
