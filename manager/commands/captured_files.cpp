#include "manager/commands/captured_files.hpp"

#include <spdlog/spdlog.h>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"
#include "manager/campaign/topology_file.hpp"

namespace discobench {
namespace {

void check_runnable(const captures::CapturedTopology& made) {
  const char* const hint = "choose one robot with --from ADDRESS";
  if (made.json.size() > largest_topology_mebibytes << 20U) {
    throw bad_input(fmt::format("the topology would be past the limit of {} MiB", largest_topology_mebibytes),
                    hint);
  }
  try {
    read_topology(made.json, "");
  } catch (const Error& error) {
    throw bad_input(std::string("`run` would refuse this system: ") + error.what(), hint);
  }
}

void store_topology(const std::filesystem::path& file, const captures::CapturedTopology& made) {
  replace_file(file, made.json);
  spdlog::info("{} has {} and {}", printable(file.string()), count_of(made.nodes, "node"),
               count_of(made.endpoints, "endpoint"));
  for (const std::string& warning : made.warnings) {
    spdlog::warn("{}", warning);
  }
}

}  // namespace

void write_topology(const std::filesystem::path& file, const captures::CapturedTopology& made) {
  check_runnable(made);
  store_topology(file, made);
}

void write_campaign(const std::filesystem::path& file, const captures::CapturedCampaign& made) {
  for (const auto& entry : made.topologies) {
    check_runnable(entry.second);
  }
  for (const auto& [path, topology] : made.topologies) {
    store_topology(path, topology);
  }
  replace_file(file, made.yaml);
  spdlog::info("{} is the campaign", printable(file.string()));
  for (const std::string& unseen : made.unseen) {
    spdlog::warn("{}", unseen);
  }
}

}  // namespace discobench
