discobench_proto_library(discobench_proto FILES participant campaign results agent live lab observation)

discobench_proto_library(discobench_rpc GRPC FILES agent lab)
target_link_libraries(discobench_rpc PUBLIC discobench_proto PkgConfig::grpc)
