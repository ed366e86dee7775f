pkg_check_modules(pcap REQUIRED IMPORTED_TARGET libpcap)

discobench_folder(agent/host USES common/program common/schema LINKS PkgConfig::pcap)
discobench_folder(agent/run USES agent/host common/figures)
discobench_folder(agent/actions OBJECTS USES agent/run)
discobench_folder(agent/rpc USES agent/run LINKS discobench_rpc prometheus-cpp::pull)
discobench_program(discobench-agent agent agent_rpc agent_actions CLI11::CLI11)
