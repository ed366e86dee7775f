include("${DISCOBENCH_ROOT}/cmake/FastDDS.cmake")
message(STATUS "Fast DDS: ${fastdds_VERSION}")

discobench_testapp(fastdds discovery.cpp guarded_tcp.cpp limits.cpp participant.cpp profile.cpp qos.cpp rmw.cpp
                   ros_types.cpp samples.cpp security.cpp shm_beside_udp.cpp static_discovery.cpp transports.cpp udp.cpp)
if(fastdds_VERSION VERSION_GREATER_EQUAL 3) # For ROS 2's descriptions of its types
  find_package(nlohmann_json REQUIRED)
  target_link_libraries(discobench-testapp-fastdds PRIVATE nlohmann_json::nlohmann_json)
endif()
# The loader searches the libraries in this order, so those that most symbols come from are first.
target_link_libraries(discobench-testapp-fastdds PRIVATE ${fastdds_library} OpenSSL::Crypto stdc++ c fastcdr)
target_compile_definitions(discobench-testapp-fastdds PRIVATE ${fastdds_definitions})
