# Finds Fast DDS 2 or 3, and sets `fastdds_library` to its target and `fastdds_definitions` to what compat.hpp needs.
# One search for both names, so that a 2.x in CMAKE_PREFIX_PATH beats the system's 3.x.
find_package(fastcdr REQUIRED)
find_package(fastdds REQUIRED NAMES fastdds fastrtps)
if(fastdds_VERSION VERSION_LESS 2.6)
  message(FATAL_ERROR "discobench needs Fast DDS 2.6 or later, and found ${fastdds_VERSION}")
elseif(fastdds_VERSION VERSION_LESS 3)
  set(fastdds_library fastrtps)
  set(fastdds_definitions DISCOBENCH_FASTDDS_3=0)
else()
  set(fastdds_library fastdds)
  set(fastdds_definitions DISCOBENCH_FASTDDS_3=1)
endif()
