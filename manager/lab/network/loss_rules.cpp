#include "manager/lab/network/loss_rules.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>
#include <vector>

#include "manager/lab/network/local_names.hpp"
#include "proto/network.hpp"

namespace discobench {

LossPattern draw_losses(double share, std::uint64_t seed, std::uint32_t host) {
  constexpr double shortest_cycle = 10'000;
  constexpr double longest_cycle = 4e9;
  constexpr double fewest_dropped = 100;  // So that rounding changes the share by little
  LossPattern pattern{
      static_cast<std::uint32_t>(std::clamp(fewest_dropped / share, shortest_cycle, longest_cycle))};
  std::seed_seq seeds{seed >> 32U, seed, std::uint64_t{host}};
  std::mt19937_64 random(seeds);
  while (std::ssize(pattern.dropped) < std::max(1L, std::lround(share * pattern.cycle))) {
    pattern.dropped.insert(static_cast<std::uint32_t>(random() % pattern.cycle));
  }
  return pattern;
}

// A library wakes its own threads with datagrams that are too short for any message, and those are spared.
// Without privilege, nft can send only so much at once, so it is told the fewer of the dropped and the kept.
std::string loss_rules(const LossPattern& pattern) {
  const bool by_kept = 2 * pattern.dropped.size() > pattern.cycle;
  std::vector<std::uint32_t> named;
  if (by_kept) {
    std::ranges::set_difference(std::views::iota(0U, pattern.cycle), pattern.dropped,
                                std::back_inserter(named));
  } else {
    named.assign(pattern.dropped.begin(), pattern.dropped.end());
  }
  const std::string draw = named.empty() ? ""
                                         : fmt::format("numgen inc mod {} {}{{ {} }}", pattern.cycle,
                                                       by_kept ? "!= " : "", fmt::join(named, ","));
  return fmt::format(R"(table {} {{
  set ports {{ typeof meta l4proto . th dport; flags dynamic; counter; size 131072; }}
  set senders4 {{ type ipv4_addr; flags dynamic; }}
  set senders6 {{ type ipv6_addr; flags dynamic; }}
  chain lose {{
    add @ports {{ meta l4proto . th dport }}
    add @senders4 {{ ip saddr }}
    add @senders6 {{ ip6 saddr }}
    drop
  }}
  chain input {{
    type filter hook input priority 0;
    iif lo udp length < 28 accept
    meta l4proto {{ tcp, udp }} {} goto lose
  }}
}}
)",
                     loss_table, draw);
}

void read_losses(const std::string& json, std::uint32_t host, std::uint32_t hosts,
                 v1::NetworkReport::Host& counts) {
  std::set<std::string> senders;
  const nlohmann::json listing = nlohmann::json::parse(json);
  for (const nlohmann::json& entry : listing.at("nftables")) {
    for (const nlohmann::json& element : entry.value("/set/elem"_json_pointer, nlohmann::json::array())) {
      if (element.is_string()) {
        senders.insert(element.get<std::string>());
        continue;
      }
      const nlohmann::json& key = element.at("/elem/val/concat"_json_pointer);
      (*counts.mutable_lost_by_port())[port_key(key.at(0), key.at(1))] =
          element.at("/elem/counter/packets"_json_pointer);
    }
  }
  for (std::uint32_t other = 0; other < hosts; ++other) {
    if (other != host &&
        (senders.contains(local_address4(other + 1)) || senders.contains(local_address6(other + 1)))) {
      counts.add_lost_from(other);
    }
  }
}

}  // namespace discobench
