#include "manager/lab/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "common/schema/hosts.hpp"
#include "common/schema/notice.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_listed = 6;
/// A tenth of the shortest discovery times.
constexpr double max_clock_error_s = 0.002;
constexpr double max_other_load_percent = 25;
/// What the benchmark QoS asks for.
constexpr std::uint64_t wanted_buffer_bytes = 5'048'576;
// Room for a few hundred participants on a host. `run` checks what each point really needs.
constexpr std::uint64_t wanted_threads = 4096;
constexpr std::uint64_t wanted_descriptors = 2048;
constexpr std::uint64_t wanted_memory_bytes = 2ULL << 30U;

/// One problem for each thing that `fault` says of a host, with all the hosts that it says it of.
void gather(Problems& problems, Hosts hosts, bool fatal, const std::string& fix,
            const std::function<std::string(const v1::Host&, std::size_t)>& fault) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<std::string>> names;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    if (const std::string text = fault(hosts[index], index); !text.empty()) {
      if (!names.contains(text)) {
        order.push_back(text);
      }
      names[text].push_back(hosts[index].name());
    }
  }
  for (const std::string& text : order) {
    problems.push_back({fatal, list_of(names[text]) + ": " + text, fix});
  }
}

Problem warning_with(const v1::Notice& finding, const std::string& fix) {
  return {false, finding.text(), fix, finding};
}

using Path = std::pair<std::size_t, std::size_t>;  // From, to
using Heard = const google::protobuf::RepeatedField<std::uint32_t>& (v1::SurveyAnswer::*)() const;

std::set<Path> broken_paths(const ProbeAnswers& probes, Heard heard_by) {
  std::set<Path> broken;
  for (std::size_t to = 0; to < probes.size(); ++to) {
    const std::set<std::size_t> heard((probes[to].*heard_by)().begin(), (probes[to].*heard_by)().end());
    for (std::size_t from = 0; from < probes.size(); ++from) {
      if (from != to && !heard.contains(from)) {
        broken.emplace(from, to);
      }
    }
  }
  return broken;
}

/// Takes out the paths of the host that has the most broken ones, and describes them.
std::string blame_one_host(Hosts hosts, std::set<Path>& broken) {
  std::vector<std::size_t> counts(hosts.size());
  for (const auto& [from, to] : broken) {
    ++counts[from];
    ++counts[to];
  }
  const std::size_t worst = std::ranges::max_element(counts) - counts.begin();
  std::vector<std::string> deaf;
  std::vector<std::string> unheard;
  for (std::size_t other = 0; other < hosts.size(); ++other) {
    if (broken.erase({worst, other}) != 0) {
      deaf.push_back(hosts[other].name());
    }
    if (broken.erase({other, worst}) != 0) {
      unheard.push_back(hosts[other].name());
    }
  }
  const std::string where = hosts[worst].name() + " (" + hosts[worst].interface() + ")";
  if (deaf == unheard) {
    return "between " + where + " and " + list_of(deaf);
  }
  return (deaf.empty() ? "" : "from " + where + " to " + list_of(deaf)) +
         (deaf.empty() || unheard.empty() ? "" : ", or ") +
         (unheard.empty() ? "" : "to " + where + " from " + list_of(unheard));
}

Problems check_paths(Hosts hosts, std::set<Path> broken, const std::string& kind, const std::string& fix) {
  if (hosts.size() > 2 && broken.size() == hosts.size() * (hosts.size() - 1)) {
    return {{true, kind + " does not pass between any two hosts", fix}};
  }
  Problems problems;
  while (!broken.empty() && problems.size() < max_listed) {
    problems.push_back({true, kind + " does not pass " + blame_one_host(hosts, broken), fix});
  }
  if (!broken.empty()) {
    problems.push_back({true, kind + " does not pass on " + count_of(broken.size(), "more path"), fix});
  }
  return problems;
}

std::string library_on(const v1::Host& host, const std::string& testapp) {
  const auto found = host.testapps().find(testapp);
  if (found == host.testapps().end()) {
    return {};
  }
  const v1::Library& library = found->second.library();
  return fmt::format("{} (build {:.8})", library.version(), library.build_id());
}

}  // namespace

std::string list_of(const std::vector<std::string>& names) {
  if (names.size() <= max_listed + 1) {
    return join(names, ", ");
  }
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + max_listed}, ", "),
                     names.size() - max_listed);
}

std::vector<v1::Notice> as_warnings(const Problems& problems) {
  v1::Campaign record;
  for (const Problem& problem : problems) {
    if (problem.notice) {
      add_notice(record, with_remedy_in_words(*problem.notice, problem.fix, "; "));
    }
  }
  return {record.notices().begin(), record.notices().end()};
}

Problems check_versions(Hosts hosts, const std::string& manager_version) {
  Problems problems;
  gather(problems, hosts, true, "install the same version of discobench everywhere",
         [&](const v1::Host& host, std::size_t) {
           return host.agent_version() == manager_version
                      ? ""
                      : "its agent is version " + host.agent_version() + ", and the manager is version " +
                            manager_version;
         });
  return problems;
}

Problems check_libraries(Hosts hosts) {
  std::map<std::string, const v1::Host*> first_with;
  for (const v1::Host& host : hosts) {
    for (const auto& entry : host.testapps()) {
      first_with.try_emplace(entry.first, &host);
    }
  }
  Problems problems;
  const std::string fix = "install the same DDS libraries on every host";
  gather(problems, hosts, true, fix, [](const v1::Host& host, std::size_t) {
    return host.testapps().empty() ? "no test application works" : "";
  });
  for (const auto& entry : first_with) {
    const std::string& name = entry.first;
    const std::string usual = library_on(*entry.second, name);
    gather(problems, hosts, false, fix, [&](const v1::Host& host, std::size_t) -> std::string {
      const std::string here = library_on(host, name);
      if (here == usual || is_port(host, *entry.second, name) || host.testapps().empty()) {
        return {};
      }
      return here.empty()
                 ? name + " does not work"
                 : fmt::format("{} is {}, and on {} it is {}", name, here, entry.second->name(), usual);
    });
  }
  return problems;
}

Problems check_addresses(Hosts hosts) {
  const auto address = [](const v1::Host& host) {
    return host.address4().empty() ? host.address6() : host.address4();
  };
  std::map<std::string, unsigned> users;
  for (const v1::Host& host : hosts) {
    ++users[address(host)];
  }
  Problems problems;
  gather(problems, hosts, true,
         "name the interface for DDS traffic, with --interface or with discobench_interface in the inventory",
         [&](const v1::Host& host, std::size_t) -> std::string {
           if (address(host).empty()) {
             return host.interface() + " has no address that another host can use";
           }
           if (hosts.size() > 1 && address(host).starts_with("127.")) {
             return "DDS traffic would stay on loopback";
           }
           return users[address(host)] > 1 ? "these hosts have one address, " + address(host) : "";
         });
  return problems;
}

Problems check_machines(Hosts hosts) {
  std::map<std::string, std::vector<std::string>> sharing;
  std::map<std::pair<std::uint64_t, std::string>, std::vector<std::string>> clones;
  for (const v1::Host& host : hosts) {
    sharing[host.machine()].push_back(host.name());
    for (const auto& [name, testapp] : host.testapps()) {
      if (testapp.goes_by_machine_id() && host.machine_id_hash() != 0) {
        clones[{host.machine_id_hash(), name}].push_back(host.name());
      }
    }
  }
  Problems problems;
  for (const auto& [machine, names] : sharing) {
    if (!machine.empty() && names.size() > 1) {
      problems.push_back(warning_with(notice("shared-machine", list_of(names)),
                                      "for times that hold on a real network, give each host its own"));
    }
  }
  for (const auto& [key, names] : clones) {
    if (names.size() > 1) {
      problems.push_back(warning_with(notice("same-machine-id", list_of(names), key.second),
                                      "on each, remove that file and run `sudo systemd-machine-id-setup`"));
    }
  }
  return problems;
}

Problems check_clocks(Hosts hosts, const std::vector<double>& errors_s) {
  std::map<double, std::vector<std::string>> names;  // By their error
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    if (errors_s[index] > max_clock_error_s) {
      names[std::stod(rounded(errors_s[index]))].push_back(hosts[index].name());
    }
  }
  Problems problems;
  for (const auto& [error_s, alike] : names) {
    problems.push_back(
        warning_with(notice("start-uncertain", list_of(alike), error_s),
                     "run the manager on the lab's own network, on a machine that is not busy"));
  }
  return problems;
}

Problems check_unicast(Hosts hosts, const ProbeAnswers& probes) {
  return check_paths(hosts, broken_paths(probes, &v1::SurveyAnswer::heard_by_unicast), "unicast",
                     "let UDP from port 7400 up through the firewalls, or name another interface with "
                     "--interface or discobench_interface");
}

Problems check_multicast(Hosts hosts, const ProbeAnswers& probes) {
  Problems problems = check_paths(
      hosts, broken_paths(probes, &v1::SurveyAnswer::heard_by_multicast), "multicast",
      "keep the hosts on one subnet, let multicast through their firewalls, and give a switch that snoops "
      "IGMP a querier; or use `discovery: unicast`, which needs no multicast, as `server`, `hub`, "
      "`server-per-robot` and Zenoh's `router-per-host` do not");
  for (Problem& problem : problems) {
    problem.fatal = false;
  }
  return problems;
}

Problems check_buffers(Hosts hosts) {
  Problems problems;
  gather(problems, hosts, false,
         "copy deploy/60-discobench.conf to /etc/sysctl.d on each machine, and run `sudo sysctl --system`",
         [](const v1::Host& host, std::size_t) {
           std::vector<std::string> low;
           for (const auto& [name, bytes] : {std::pair{"net.core.rmem_max", host.rmem_max_bytes()},
                                             {"net.core.wmem_max", host.wmem_max_bytes()}}) {
             if (bytes != 0 && bytes < wanted_buffer_bytes) {  // 0 where a namespace hides it
               low.push_back(fmt::format("{} is {}", name, bytes));
             }
           }
           return low.empty() ? ""
                              : fmt::format("{}, below {}, so bursts of datagrams will be dropped",
                                            join(low, " and "), wanted_buffer_bytes);
         });
  return problems;
}

Problems check_resources(Hosts hosts) {
  Problems problems;
  gather(problems, hosts, false,
         "raise nproc in /etc/security/limits.conf, the unit's TasksMax, or kernel.pid_max",
         [](const v1::Host& host, std::size_t) {
           return host.threads_available() >= wanted_threads
                      ? ""
                      : fmt::format("its limits allow {} more threads, and a participant takes about 8",
                                    host.threads_available());
         });
  gather(problems, hosts, false, "raise nofile in /etc/security/limits.conf, or the unit's LimitNOFILE",
         [](const v1::Host& host, std::size_t) {
           return host.descriptor_limit() >= wanted_descriptors
                      ? ""
                      : fmt::format("its agent may open {} descriptors, and needs 2 for each participant",
                                    host.descriptor_limit());
         });
  gather(problems, hosts, false, "stop other programs, or raise the memory limit of the job or the unit",
         [](const v1::Host& host, std::size_t) {
           return host.memory_available_bytes() >= wanted_memory_bytes
                      ? ""
                      : format_bytes(static_cast<double>(host.memory_available_bytes())) +
                            " of memory is available";
         });
  return problems;
}

Problems check_quotas(Hosts hosts) {
  Problems problems;
  gather(problems, hosts, false, "lift the CPU limit of the container, the job or the control group",
         [](const v1::Host& host, std::size_t) {
           return host.has_cpu_quota_cores()
                      ? fmt::format("a CPU quota allows {} of its {}, and throttles any run that wants more",
                                    format_number(host.cpu_quota_cores()), count_of(host.cores(), "core"))
                      : "";
         });
  return problems;
}

Problems check_load(Hosts hosts, const ProbeAnswers& probes) {
  std::vector<std::string> busy;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    if (probes[index].cpu_busy_percent() > max_other_load_percent) {
      busy.push_back(hosts[index].name());
    }
  }
  if (busy.empty()) {
    return {};
  }
  return {warning_with(notice("busy-host", list_of(busy), max_other_load_percent),
                       "stop it, or leave an inventory's host out with --limit")};
}

std::map<std::uint32_t, std::string> evidence_of_use(const std::vector<std::string>& hosts,
                                                     const std::vector<v1::ListenAnswer>& heard) {
  std::map<std::uint32_t, std::set<std::string>> announcers;
  std::map<std::uint32_t, std::vector<std::string>> holders;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    for (const auto& [domain, use] : heard[index].domains()) {
      announcers[domain].insert(use.addresses().begin(), use.addresses().end());
      if (!use.ports().empty()) {
        holders[domain].push_back(fmt::format("{} on {}", use.ports(0), hosts[index]));
      }
    }
  }
  std::map<std::uint32_t, std::string> evidence;
  for (const auto& [domain, addresses] : announcers) {
    std::vector<std::string> parts;
    if (!addresses.empty()) {
      parts.push_back("foreign participants were heard from " +
                      list_of({addresses.begin(), addresses.end()}));
    }
    if (holders.contains(domain)) {
      parts.push_back("other programs hold its UDP port " + list_of(holders[domain]));
    }
    evidence[domain] = join(parts, ", and ");
  }
  return evidence;
}

Problems check_foreigners(const std::map<std::uint32_t, std::string>& occupied, std::uint32_t domain) {
  if (!occupied.contains(domain)) {
    return {};
  }
  return {{false, fmt::format("domain {} is in use: {}", domain, occupied.at(domain)),
           "leave `domain` out of the campaign, and `run` takes a quiet one"}};
}

}  // namespace discobench
