#include "monitor/results/variables.hpp"

namespace discobench {

std::map<std::pair<std::string, std::string>, std::set<std::string>> variables_of(
    const v1::Campaign& campaign) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> hashes;
  std::map<std::pair<std::string, std::string>, int> hosts;
  for (const v1::Host& host : campaign.hosts()) {
    for (const auto& [program, description] : host.testapps()) {
      for (const auto& [name, hash] : description.variables()) {
        hashes[{program, name}].insert(hash);
        ++hosts[{program, name}];
      }
    }
  }
  for (const auto& [variable, count] : hosts) {
    if (count < campaign.hosts_size()) {
      hashes[variable].insert("");
    }
  }
  return hashes;
}

}  // namespace discobench
