find_package(CycloneDDS REQUIRED)
message(STATUS "Cyclone DDS: ${CycloneDDS_VERSION}")
idlc_generate(TARGET discobench_cyclonedds_types FILES ros.idl sample.idl WARNINGS no-implicit-extensibility)
target_compile_options(discobench_cyclonedds_types INTERFACE $<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-enum-enum-conversion>)

discobench_testapp(cyclonedds config.cpp discovery.cpp participant.cpp plugin.c rmw.cpp samples.cpp security.cpp
                   settings.cpp streams.cpp tls_calls.cpp)
set(target discobench-testapp-cyclonedds)
target_link_libraries(${target} PRIVATE discobench_cyclonedds_types CycloneDDS::ddsc)
target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_options(${target} PRIVATE LINKER:--export-dynamic-symbol=read LINKER:--export-dynamic-symbol=write)
# The program doubles as the authentication plugin: see plugin.h.
target_link_options(${target} PRIVATE LINKER:-soname,libdiscobench_authentication.so
                    LINKER:--export-dynamic-symbol=discobench_init_authentication
                    LINKER:--export-dynamic-symbol=discobench_finalize_authentication)
