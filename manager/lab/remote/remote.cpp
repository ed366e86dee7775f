#include "manager/lab/remote/remote.hpp"

#include <fmt/ranges.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <set>
#include <thread>

#include "common/program/machine.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"
#include "manager/lab/lab.hpp"
#include "manager/lab/network_checks.hpp"
#include "manager/security/issuer.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

/// A dozen hosts start together, and a thousand do not swamp Slurm's controller or the manager's link.
constexpr std::size_t starts_at_once = 32;
/// In host timeouts: by default two minutes, for a reboot or for systemd's watchdog.
constexpr int return_patience = 4;
constexpr auto least_return_patience = 10s;
constexpr auto retry_pause = 500ms;

/// "alice@desk (process 1234)".
std::string this_manager() {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  return printable(fmt::format("{:.18}@{:.26} (process {})",
                               found != nullptr ? found->pw_name : std::to_string(getuid()), host_name(),
                               getpid()));
}

/// What must not change under a campaign, or its runs would no longer be alike.
std::string essence_of(const v1::Host& host) {
  std::set<std::string> libraries;
  for (const auto& [name, description] : host.testapps()) {
    libraries.insert(fmt::format("{} {} (build {:.8})", name, description.library().version(),
                                 description.library().build_id()));
  }
  return fmt::format("{} {}, {}, {}", host.address4(), host.address6(), count_of(host.cores(), "core"),
                     join({libraries.begin(), libraries.end()}, ", "));
}

void copy_addresses(const v1::Host& from, v1::Host& to) {
  to.set_address4(from.address4());
  to.set_address6(from.address6());
}

Error refusal(const Problems& problems) {
  std::vector<std::string> texts;
  for (const Problem& problem : problems) {
    texts.push_back(problem.text);
  }
  return failure(join(texts, "; "), problems.front().fix + "; `discobench doctor` checks the whole lab");
}

/// The first host's error, and the others in brief.
Error summary_of(const std::vector<Error>& errors, std::size_t hosts) {
  constexpr std::size_t max_shown = 5;
  std::string text =
      errors.size() == 1 ? "" : fmt::format("{} of {} hosts cannot be used:", errors.size(), hosts);
  for (std::size_t index = 0; index < std::min(errors.size(), max_shown); ++index) {
    text += (errors.size() == 1 ? "" : "\n  ") + errors[index].located_cause();
  }
  if (errors.size() > max_shown) {
    text += "\n  (`discobench doctor` lists them all)";
  }
  return {errors.front().status(), text, errors.front().hint()};
}

class RemoteLab final : public Lab {
 public:
  RemoteLab(std::vector<RemoteHost> hosts, LabOptions options)
      : hosts_(std::move(hosts)), options_(std::move(options)), addresses_(hosts_.size()) {}
  RemoteLab(const RemoteLab&) = delete;
  RemoteLab& operator=(const RemoteLab&) = delete;

  ~RemoteLab() override {
    agents.clear();
    for (const RemoteHost& host : hosts_) {
      host.source->dismiss();
    }
  }

  void start() {
    std::vector<std::optional<AgentClient>> reached(hosts_.size());
    std::vector<std::optional<Error>> errors(hosts_.size());
    const auto reach = [&](std::size_t index) {
      try {
        reached[index].reset();
        reached[index] = obtain(index);
      } catch (const Error& error) {
        errors[index] = error;
      }
    };
    in_parallel(hosts_.size(), reach, starts_at_once);
    // An agent on the manager's own machine cannot tell which interface leads to the lab until it is told.
    const auto outside = std::ranges::find_if(addresses_, [](const std::string& address) {
      return !address.empty() && !address.starts_with("127.");
    });
    neighbour_ = outside == addresses_.end() ? "" : *outside;
    for (std::size_t index = 0; index < hosts_.size(); ++index) {
      if (!neighbour_.empty() && addresses_[index].starts_with("127.")) {
        reach(index);
      }
    }
    check_interrupt();
    for (std::size_t index = 0; index < hosts_.size(); ++index) {
      if (reached[index]) {
        agents.push_back(*reached[index]);
      } else {
        absent.push_back(*errors[index]);
      }
    }
    if (!absent.empty() && !options_.keep_going) {
      throw summary_of(absent, hosts_.size());
    }
  }

  std::vector<v1::Notice> check(const v1::Campaign& campaign) override {
    Lab::check(campaign);
    described_.assign(campaign.hosts().begin(), campaign.hosts().end());
    if (const Problems problems = check_addresses(described_); !problems.empty()) {
      throw refusal(problems);
    }
    for (const v1::Point& point : campaign.points()) {
      if (point.skipped().empty()) {
        needs_[point.settings().transport() == v1::TRANSPORT_UDP6].add(point.settings());
      }
    }
    Problems found = check_clocks(described_, clock_errors_s(*this, options_.host_timeout));
    std::ranges::move(check_machines(described_), std::back_inserter(found));
    for (const auto& [ipv6, needs] : needs_) {
      const NetworkReport report = check_network(*this, described_, needs);
      if (!report.unmet.empty()) {
        throw refusal(report.unmet);
      }
      const Hosts used = Hosts(described_).first(needs.hosts);
      std::ranges::move(check_load(used, report.probes), std::back_inserter(found));
    }
    return as_warnings(found);
  }

  [[nodiscard]] std::string network_fault(const v1::Settings& settings) const override {
    NetworkNeeds needs;
    needs.add(settings);
    return fault_in(needs);
  }

  void update_addresses(std::vector<v1::Host>& hosts) const override {
    for (std::size_t index = 0; index < std::min(hosts.size(), described_.size()); ++index) {
      copy_addresses(described_[index], hosts[index]);
    }
  }

  void recover(const std::function<void(std::size_t)>& tell) override {
    const Clock::duration patience =
        std::max<Clock::duration>(return_patience * options_.host_timeout, least_return_patience);
    const auto deadline = Clock::now() + patience;
    const auto persist = [&](const std::string& what, const std::function<void()>& attempt) {
      for (;; std::this_thread::sleep_for(retry_pause)) {
        try {
          attempt();
          return;
        } catch (const Error& error) {
          check_interrupt();
          if (Clock::now() > deadline) {
            throw failure(fmt::format("{} did not come back within {}: {}", what,
                                      format_seconds(Seconds(patience).count()), error.what()),
                          "the runs that finished are stored; once it is back, go on with --resume");
          }
        }
      }
    };
    const std::vector<std::size_t> lost = silent_agents(*this, options_.host_timeout);
    std::ranges::for_each(lost, tell);
    in_parallel(
        lost.size(),
        [&](std::size_t place) {
          const std::size_t index = lost[place];
          spdlog::warn("bringing back the agent of {}", hosts_[index].name);
          persist(hosts_[index].name, [&] { agents[index] = obtain(index); });
          require_unchanged(index);
        },
        starts_at_once);
    persist("the network", [&] {
      for (const auto& entry : needs_) {
        if (const std::string fault = fault_in(entry.second); !fault.empty()) {
          throw failure(fault);
        }
      }
    });
    // The participants of an agent that was lost outlive it for a while, and are no foreigners.
    lost.empty() ? require_quiet() : persist("a quiet domain", [&] { require_quiet(); });
  }

 private:
  AgentClient obtain(std::size_t index) {
    check_interrupt();
    const RemoteHost& host = hosts_[index];
    v1::ReserveRequest request;
    request.set_version(version());
    request.set_holder(this_manager());
    request.set_name(host.name);
    request.set_interface(host.interface.empty() ? options_.interface : host.interface);
    request.set_neighbour(neighbour_);
    return host.source->obtain([&](AgentClient& agent) { addresses_[index] = agent.reserve(request); });
  }

  void require_unchanged(std::size_t index) {
    const v1::Host back = agents[index].describe();
    if (!hosts_[index].source->keeps_its_address()) {
      copy_addresses(back, described_.at(index));
    }
    const std::string before = essence_of(described_.at(index));
    if (const std::string now = essence_of(back); now != before) {
      throw failure(
          fmt::format("{} has come back changed: it had {}, and now has {}", hosts_[index].name, before, now),
          "put it back as it was, and go on with --resume");
    }
  }

  [[nodiscard]] std::string fault_in(const NetworkNeeds& needs) const {
    try {
      const Problems unmet = check_network(*this, described_, needs).unmet;
      return unmet.empty() ? "" : refusal(unmet).what();
    } catch (const Error& error) {
      check_interrupt();
      return error.what();
    }
  }

  std::vector<RemoteHost> hosts_;
  LabOptions options_;
  std::vector<std::string> addresses_;  // For DDS traffic
  std::string neighbour_;
  std::vector<v1::Host> described_;
  std::map<bool, NetworkNeeds> needs_;  // The campaign's, over IPv4 and over IPv6
};

}  // namespace

Contact contact_for(const LabOptions& options, TlsCredentials credentials) {
  const std::string token = random_bytes(16);
  return {options.host_timeout, std::move(credentials),
          fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(token.begin(), token.end()), ""))};
}

std::unique_ptr<Lab> open_remote_lab(const std::string& kind, std::vector<RemoteHost> hosts,
                                     const LabOptions& options) {
  std::signal(SIGPIPE, SIG_IGN);  // A host's `ssh` may end while it is written to
  // Names must mean what they mean to `ssh`, which gRPC's own resolver does not promise.
  setenv("GRPC_DNS_RESOLVER", "native", 0);
  raise_soft_limits();  // Each host takes four descriptors

  const std::string label = fmt::format("{}:{}", kind, hosts.size());
  auto lab = std::make_unique<RemoteLab>(std::move(hosts), options);
  lab->label = label;
  lab->listening = options.listen_for.value_or(usual_listening);
  lab->start();
  return lab;
}

}  // namespace discobench
