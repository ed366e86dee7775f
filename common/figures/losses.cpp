#include "common/figures/losses.hpp"

#include <algorithm>

namespace discobench {
namespace {

std::uint64_t lost_at(const v1::NetworkReport& report, int host, std::uint32_t port) {
  if (host >= report.hosts_size()) {
    return 0;
  }
  const auto found = report.hosts(host).lost_by_port().find(port);
  return found == report.hosts(host).lost_by_port().end() ? 0 : found->second;
}

}  // namespace

void add_losses(const google::protobuf::RepeatedPtrField<v1::NetworkReport>& network, int host,
                v1::Report& report) {
  const v1::Readings& readings = report.readings();
  for (v1::ParticipantResult& result : *report.mutable_participants()) {
    for (const std::uint32_t port : readings.participants().at(result.index()).ports()) {
      for (int phase = 0; phase < std::min(network.size(), readings.phases_size()); ++phase) {
        if (readings.phases(phase).last().processes().contains(result.index())) {
          result.set_datagrams_dropped(result.datagrams_dropped() + lost_at(network[phase], host, port) -
                                       (phase > 0 ? lost_at(network[phase - 1], host, port) : 0));
        }
      }
    }
  }
}

}  // namespace discobench
