// `loss` as rules for a host's firewall, which has the kernel drop what arrives there or stays within it:
// whole datagrams, and TCP's segments. All of it is pure.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "proto/network.pb.h"

namespace discobench {

inline constexpr const char* loss_table = "inet loss";

/// Which of each `cycle` packets in a row are dropped.
struct LossPattern {
  std::uint32_t cycle = 0;
  std::set<std::uint32_t> dropped;
};

/// The kernel's own random numbers have no seed.
LossPattern draw_losses(double share, std::uint64_t seed, std::uint32_t host);

/// For nft, which makes `loss_table` of them.
std::string loss_rules(const LossPattern& pattern);

/// Takes the counts from nft's listing of that table on one of so many hosts.
void read_losses(const std::string& json, std::uint32_t host, std::uint32_t hosts,
                 v1::NetworkReport::Host& counts);

}  // namespace discobench
