#include "manager/lab/lab.hpp"

#include "common/error.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/lab/checks.hpp"

namespace discobench {

std::vector<v1::Notice> Lab::check(const v1::Campaign& campaign) {
  const std::vector<v1::Host> hosts(campaign.hosts().begin(), campaign.hosts().end());
  if (const Problems problems = check_versions(hosts, campaign.version()); !problems.empty()) {
    throw failure(problems.front().text, problems.front().fix);
  }
  return {};
}

std::map<std::uint32_t, std::string> Lab::occupied_domains() const {
  if (!listening) {
    return {};
  }
  std::vector<v1::ListenAnswer> heard(agents.size());
  in_parallel(heard.size(), [&](std::size_t index) { heard[index] = agents[index].listen(*listening); });
  check_interrupt();
  std::vector<std::string> names;
  std::ranges::transform(agents, std::back_inserter(names), &AgentClient::name);
  return evidence_of_use(names, heard);
}

void Lab::require_quiet() const {
  for (const auto& [domain, evidence] : occupied_domains()) {
    if (domains.contains(domain)) {
      throw failure(fmt::format("domain {} has come into use: {}", domain, evidence),
                    "stop those programs, and go on with --resume");
    }
  }
}

std::vector<v1::Host> describe_hosts(const Lab& lab) {
  std::vector<v1::Host> hosts(lab.agents.size());
  in_parallel(hosts.size(), [&](std::size_t index) { hosts[index] = lab.agents[index].describe(); });
  while (hosts.size() < lab.agents.size() + lab.hosts_not_started) {
    hosts.push_back(hosts.front());
    hosts.back().set_name(local_host_name(static_cast<unsigned>(hosts.size())));
  }
  return hosts;
}

std::vector<std::size_t> silent_agents(const Lab& lab, Clock::duration host_timeout) {
  // Bringing back an agent that was only slow does no harm, so there is no need to wait as long as a run
  // does.
  const Clock::duration patience = std::min<Clock::duration>(host_timeout, std::chrono::seconds(5));
  std::vector<std::size_t> silent;
  std::mutex mutex;
  in_parallel(lab.agents.size(), [&](std::size_t index) {
    try {
      std::ignore = lab.agents[index].ping(patience);
    } catch (const Error& error) {
      spdlog::debug("{}", error.what());
      const std::lock_guard lock(mutex);
      silent.push_back(index);
    }
  });
  std::ranges::sort(silent);
  return silent;
}

}  // namespace discobench
