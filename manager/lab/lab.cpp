#include "manager/lab/lab.hpp"

#include <charconv>
#include <future>

#include "common/error.hpp"
#include "common/text.hpp"
#include "manager/lab/local.hpp"

namespace discobench {
namespace {

constexpr unsigned default_hosts = 7;

unsigned local_hosts(const std::string& lab) {
  const std::string word = replace_all(fold(lab), "-", "");
  if (word == "local") {
    return default_hosts;
  }
  unsigned hosts = 0;
  const std::string_view prefix = "local:";
  const char* end = word.data() + word.size();
  if (!word.starts_with(prefix) || lab.find('-') != std::string::npos ||
      std::from_chars(word.data() + prefix.size(), end, hosts).ptr != end || hosts == 0 ||
      hosts > max_local_hosts) {
    throw bad_input({"--lab"}, quote(lab) + " is not a lab",
                    "use local:N, with N from 1 to " + std::to_string(max_local_hosts));
  }
  return hosts;
}

}  // namespace

std::vector<std::string> Lab::check(const v1::Campaign& campaign) {
  for (const v1::Host& host : campaign.hosts()) {
    if (host.agent_version() != campaign.version()) {
      throw failure(host.name() + " has agent " + host.agent_version() + ", and this is discobench " +
                        campaign.version(),
                    "install the same version everywhere");
    }
  }
  return {};
}

void Lab::recover() {
  for (const AgentClient& agent : agents) {
    if (!agent.connects_within(std::chrono::seconds(5))) {
      throw failure("the agent of " + agent.name() + " does not answer");
    }
  }
}

std::unique_ptr<Lab> open_lab(const LabOptions& options) {
  if (!options.lab.empty()) {
    return open_local_lab(local_hosts(options.lab), options);
  }
  try {
    return open_local_lab(default_hosts, options);
  } catch (const NamespacesForbidden& forbidden) {
    auto lab = open_loopback_lab(options);
    lab->warnings.push_back(std::string(forbidden.what()) +
                            ", so the lab is one host on loopback. For 7 hosts, " + forbidden.hint());
    return lab;
  }
}

std::vector<v1::Host> describe_hosts(const Lab& lab) {
  std::vector<std::future<v1::Host>> answers;
  answers.reserve(lab.agents.size());
  for (const AgentClient& agent : lab.agents) {
    answers.push_back(std::async(std::launch::async, [&agent] { return agent.describe(); }));
  }
  std::vector<v1::Host> hosts;
  hosts.reserve(answers.size());
  for (auto& answer : answers) {
    hosts.push_back(answer.get());
  }
  return hosts;
}

}  // namespace discobench
