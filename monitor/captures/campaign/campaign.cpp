#include "monitor/captures/campaign/campaign.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "monitor/captures/campaign/seen_keys.hpp"

namespace discobench::captures {
namespace {

/// The campaign's own, and its groups but the servers'.
constexpr std::size_t most_kinds = 32;

struct CapturedHost {
  std::optional<rtps::Address> address;
  Processes processes;
  std::string space;  // Empty if an earlier host has it
  std::size_t kind = 0;
  std::string called;  // That namespace, in the files
};

/// A server tells its client only of the endpoints that it matches, so a capture has little of another
/// host's.
bool is_told_in_part(const Participant& one) {
  return one.relayed && !one.announced.has_endpoints();
}

std::vector<CapturedHost> hosts_of(const Analysis& analysis, const Selection& selection,
                                   CapturedCampaign& made) {
  std::map<std::optional<rtps::Address>, Processes> by_address;
  std::size_t in_part = 0;
  for (const auto& [place, endpoints] : selection.processes) {
    if (const Participant& one = analysis.capture.participants[place]; is_told_in_part(one)) {
      ++in_part;
    } else {
      by_address[one.address][place] = endpoints;
    }
  }
  if (by_address.empty()) {
    throw bad_input({"--campaign"}, "the capture has only what a server told of these participants",
                    "capture on their host, or on the server's");
  }
  if (in_part > 0) {
    made.unseen.push_back(fmt::format("the campaign leaves out {} of which a server told only in part",
                                      count_of(in_part, "participant")));
  }
  std::vector<CapturedHost> hosts;
  std::set<std::string> spaces;
  for (auto& [address, processes] : by_address) {
    const std::string space = namespace_of(processes);
    const std::string own = spaces.insert(space).second ? space : "";
    hosts.push_back({.address = address, .processes = std::move(processes), .space = own, .called = own});
  }
  return hosts;
}

CapturedTopology topology_among(const Analysis& analysis, const std::vector<CapturedHost>& hosts,
                                const CapturedHost& own) {
  Elsewhere elsewhere;
  for (const CapturedHost& other : hosts) {
    if (&other == &own) {
      continue;
    }
    if (!other.space.empty()) {
      elsewhere.namespaces[other.space] = other.called;
    }
    for (const auto& entry : other.processes) {
      for (const Endpoint* endpoint : entry.second) {
        elsewhere.topics.insert(endpoint->announcement.topic);
      }
    }
  }
  return topology_of(analysis, own.processes, elsewhere);
}

/// The commonest kind comes first, and the hosts end in the order in which a run numbers its robots.
void sort_into_kinds(const Analysis& analysis, std::vector<CapturedHost>& hosts) {
  std::map<std::string, std::size_t> kinds;
  std::map<std::size_t, std::ptrdiff_t> sizes;
  for (CapturedHost& host : hosts) {
    host.kind = kinds.emplace(topology_among(analysis, hosts, host).kind, kinds.size()).first->second;
    ++sizes[host.kind];
    if (kinds.size() > most_kinds) {
      throw bad_input({"--campaign"},
                      fmt::format("the hosts are of more kinds than the limit of {}", most_kinds),
                      "choose some with --from");
    }
  }
  std::ranges::stable_sort(hosts, {}, [&](const CapturedHost& one) {
    return std::tuple(-sizes.at(one.kind), -std::ssize(one.processes), one.kind);
  });
  for (std::size_t number = 1; CapturedHost & host : hosts) {
    host.called = fmt::format("robot{}/", number++);
  }
}

std::string quoted(const std::string& text) {
  return nlohmann::json(printable(text)).dump();
}

bool has_server_elsewhere(const Capture& capture, const std::vector<CapturedHost>& hosts) {
  return std::ranges::any_of(capture.participants, [&](const Participant& one) {
    return one.relays && std::ranges::count(hosts, one.address, &CapturedHost::address) == 0;
  });
}

}  // namespace

CapturedCampaign campaign_of(const Analysis& analysis, const Selection& selection,
                             const std::filesystem::path& file, const std::filesystem::path& topology) {
  CapturedCampaign made;
  std::vector<CapturedHost> hosts = hosts_of(analysis, selection, made);
  sort_into_kinds(analysis, hosts);
  std::string own;
  std::string groups;
  for (auto host = hosts.begin(); host != hosts.end();) {
    const std::size_t number = made.topologies.size() + 1;
    const auto robots = std::ranges::count(hosts, host->kind, &CapturedHost::kind);
    const std::filesystem::path path =
        number == 1 ? topology
                    : topology.parent_path() / fmt::format("{}-{}.json", topology.stem().string(), number);
    made.topologies.emplace_back(path, topology_among(analysis, hosts, *host));
    SeenKeys seen = keys_seen(analysis, host->processes);
    const auto from_file = std::filesystem::proximate(std::filesystem::absolute(path),
                                                      std::filesystem::absolute(file).parent_path());
    seen.keys.insert(seen.keys.begin(),
                     {{"topology", quoted(from_file.string())}, {"robots", std::to_string(robots)}});
    std::string& text = number == 1 ? own : groups += fmt::format("  kind{:02}:\n", number);
    const char* indent = number == 1 ? "" : "    ";
    text += fmt::format(
        "{}# As at {}{}\n", indent, host->address ? address_text(*host->address) : "an unknown address",
        host->space.empty() ? "" : ", in the namespace /" + replace_all(printable(host->space), "\n", " "));
    for (const auto& [key, value] : seen.keys) {
      text += number == 1 || key != "servers" ? fmt::format("{}{}: {}\n", indent, key, value) : "";
    }
    std::ranges::copy_if(seen.unseen, std::back_inserter(made.unseen),
                         [&](const std::string& one) { return std::ranges::count(made.unseen, one) == 0; });
    host += robots;
  }
  if (has_server_elsewhere(analysis.capture, hosts)) {
    own += "servers_on: base\n";
    groups +=
        "  # The servers' host. A group needs a participant, which has one endpoint.\n"
        "  base: {participants: 1, hosts: 1, ros_endpoints: false}\n";
  }
  made.unseen.emplace_back(
      "a capture shows no buffers, cores or links, nor how fast a process makes its endpoints, and all start "
      "together: see "
      "`qos`, `host_cores`, `link_rate`, `endpoint_interval` and `stagger`");
  made.yaml = "# From a capture. What that could not tell:\n";
  for (const std::string& sentence : made.unseen) {
    made.yaml += "# - " + sentence + "\n";
  }
  for (const std::string& warning : selection.warnings) {
    made.yaml += "# - " + warning + "\n";
  }
  made.yaml += own + (groups.empty() ? "" : "groups:\n" + groups);
  return made;
}

}  // namespace discobench::captures
