discobench_folder(manager/plan USES common/program common/schema)
discobench_folder(manager/campaign USES manager/plan monitor/analysis LINKS PkgConfig::yaml)
discobench_folder(manager/security USES manager/campaign LINKS OpenSSL::Crypto)
discobench_folder(manager/points USES manager/security)
discobench_folder(manager/lab/model USES common/program)
discobench_folder(manager/lab USES manager/lab/model manager/security LINKS discobench_rpc)
discobench_folder(manager/lab/inventory USES manager/campaign)
discobench_folder(manager/lab/remote USES manager/lab manager/lab/inventory)
discobench_folder(manager/verdict USES manager/plan monitor/results common/figures)
discobench_folder(manager/run USES manager/lab manager/points manager/verdict monitor)
discobench_folder(manager/terminal USES manager/run)
discobench_folder(manager/commands OBJECTS UNOPTIMISED USES manager/lab/remote manager/terminal monitor/server
                  LINKS CLI11::CLI11)

file(GLOB levels CONFIGURE_DEPENDS "${DISCOBENCH_ROOT}/governance/*.xml")
discobench_embed(manager_security built_in_governance ${levels})
discobench_embed(manager_lab_remote built_in_script "${CMAKE_CURRENT_SOURCE_DIR}/lab/remote/host.sh")

# In the commands' unit, which has parsed CLI11 already.
target_sources(manager_commands PRIVATE main.cpp)
add_executable(discobench)
target_link_libraries(discobench PRIVATE manager_commands)
install(TARGETS discobench)
discobench_program(discobench-lab manager/lab/namespaces manager_lab_model)
