#include "manager/plan/targets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>
#include <set>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// A newcomer is told the names of all that are gone, in one packet.
constexpr std::uint32_t max_ended = 10'000;

using Selector = std::function<bool(const PlannedParticipant&)>;
using Places = std::vector<std::uint32_t>;

/// The 3 of "robot3", "Robot 3" or "robot_3"; 0 if the name is of another kind.
std::uint32_t numbered(const std::string& name, const std::string& kind) {
  const std::string word = replace_all(fold(name), "-", "");
  const std::string digits = word.substr(std::min(word.size(), kind.size()));
  const bool is_one = word.starts_with(kind) && !digits.empty() && digits.size() < 7 &&
                      digits.find_first_not_of("0123456789") == std::string::npos;
  return is_one ? static_cast<std::uint32_t>(std::stoul(digits)) : 0;
}

class Targeter {
 public:
  Targeter(Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts)
      : plan_(plan), settings_(settings), hosts_(hosts.first(plan.hosts)), random_(settings.seed()) {}

  /// On two hosts of the first domain that has them, and of one group if that can be, since its endpoints are
  /// sure to match.
  void place_probe() {
    std::vector<Selector> doomed;
    for (line_ = 1; const v1::Step& step : settings_.steps()) {
      if (step.has_name() && !is_network_fault(step.action())) {
        doomed.push_back(selector_of(step.name()));
      }
      ++line_;
    }
    std::vector<bool> is_app;
    for (std::uint32_t group = 0; group < group_count(settings_); ++group) {
      is_app.push_back(settings_of_group(settings_, group).has_app());
    }
    Places able = living([&](const PlannedParticipant& one) {
      return !one.participant.server() && !one.participant.bridges() && !is_app[one.group] &&
             std::ranges::none_of(doomed, [&](const Selector& selects) { return selects(one); });
    });
    std::ranges::stable_sort(able, {}, [&](std::uint32_t place) {
      return std::tuple(first_of(place).domain, first_of(place).group, first_of(place).host);
    });
    auto near = able.begin();
    auto far = near;
    for (; far != able.end() &&
           (first_of(*far).domain != first_of(*near).domain || first_of(*far).host == first_of(*near).host ||
            !meets(first_of(*near).participant, first_of(*far).participant));
         ++far) {
      near = first_of(*far).domain == first_of(*near).domain ? near : far;
    }
    if (far == able.end()) {
      throw BadKey(
          "probe_interval", "a probe needs participants of one domain on two hosts, which no step ends",
          std::ranges::count(is_app, true) > 0 ? "an app cannot carry it, so add a group with a `middleware`"
                                               : "use more hosts or participants");
    }
    first_of(*near).participant.mutable_probe()->set_interval_ns(
        to_duration(settings_.probe_interval()).count());
    first_of(*far).participant.mutable_probe();
  }

  void choose(PlannedStep& planned, const PlannedStep* last) {
    line_ = planned.cycle.line;
    phase_ = planned.phase;
    const v1::Step& step = planned.step;
    const bool fault = is_network_fault(step.action());
    if (step.action() == v1::STEP_ACTION_JOIN) {
      planned.newcomers = joiners(step);
    } else if (planned.cycle.number > 1 && comes_back(step)) {
      // The same ones come and go each time, so that the others can be watched.
      planned.victims = fault ? last->victims : last->newcomers;
    } else if (step.action() != v1::STEP_ACTION_WAIT) {
      planned.victims = fault ? on_hosts_of(step) : victims_of(step);
    }
    for (const std::uint32_t victim : planned.victims) {
      if (!fault && step.has_for_s()) {
        planned.newcomers.push_back(add_successor(victim));
      }
      if (!fault || !comes_back(step)) {
        end(victim, fault);
      }
      if (step.action() == v1::STEP_ACTION_READDRESS) {
        move(plan_.site[first_of(victim).host].uplink);
      }
    }
  }

 private:
  PlannedParticipant& first_of(std::uint32_t process) {
    return plan_.participants[plan_.processes[process].front()];
  }

  [[noreturn]] void refuse(const std::string& cause, const std::string& hint) const {
    throw BadKey(line_name(settings_, line_), cause, hint);
  }

  Places processes_with(const Selector& selects) {
    Places found;
    for (std::uint32_t process = 0; process < plan_.processes.size(); ++process) {
      if (selects(first_of(process))) {
        found.push_back(process);
      }
    }
    return found;
  }

  Places living(const Selector& selects) {
    return processes_with(
        [&](const PlannedParticipant& one) { return one.is_there_after(phase_ - 1) && selects(one); });
  }

  [[nodiscard]] Selector selector_of(const std::string& name) const {
    std::vector<Selector> meanings;
    std::vector<std::string> names;
    for (std::uint32_t group = 0; group < group_count(settings_); ++group) {
      if (fold(names.emplace_back(group_name(settings_, group))) == fold(name)) {
        meanings.emplace_back(
            [group](const auto& one) { return one.group == group && !one.participant.server(); });
      }
    }
    const auto by_name =
        std::ranges::find(hosts_, fold(name), [](const v1::Host& host) { return fold(host.name()); });
    const std::size_t host = by_name != hosts_.end() ? by_name - hosts_.begin() + 1 : numbered(name, "host");
    if (host > 0 && host <= hosts_.size()) {
      meanings.emplace_back([host](const auto& one) { return one.host + 1 == host; });
    }
    const std::uint32_t robots =
        std::ranges::max_element(plan_.participants, {}, &PlannedParticipant::robot)->robot;
    if (const std::uint32_t robot = numbered(name, "robot"); robot > 0 && robot <= robots) {
      meanings.emplace_back([robot](const auto& one) { return one.robot == robot; });
    }
    const auto in_domain = static_cast<std::uint32_t>(plan_.domains.front().servers_size());
    const std::uint32_t servers = in_domain * settings_.domains();
    const std::string plain = replace_all(fold(name), "router", "server");
    const bool all_servers = plain == "servers";
    const std::uint32_t server = all_servers || plain == "server" ? 1 : numbered(plain, "server");
    if (server > 0 && server <= servers) {
      meanings.emplace_back([=](const auto& one) {
        return one.participant.server() &&
               (all_servers || (one.domain * in_domain) + one.participant.server_place() + 1 == server);
      });
    }
    if (meanings.size() == 1) {
      return meanings.front();
    }
    if (!meanings.empty()) {
      refuse(quote(name) + " names more than one thing",
             "rename the group, or name a host as host1, host2 and so on");
    }
    const std::string there = "there is no " + quote(name);
    if (server > 0) {
      refuse(there + ", as the point has " + count_of(servers, "server"),
             "use `discovery: server`, with enough `servers`");
    }
    if (numbered(name, "robot") > 0) {
      refuse(there + ", as the point has " + count_of(robots, "robot"),
             robots == 0 ? "use `robots`" : "name another, or raise `robots`");
    }
    if (host > 0) {
      refuse(there + ", as the point has " + count_of(hosts_.size(), "host"),
             "name another, or use more hosts");
    }
    names.insert(names.end(), {hosts_.front().name(), "robot1", "server"});
    const std::string near = nearest(name, names);
    refuse(there, near.empty()
                      ? "a target is a count, a share, a group, or one such as host1, robot1 or server"
                      : "did you mean " + quote(near) + "?");
  }

  Places draw(Places among, const v1::Step& step, std::uint32_t all, const std::string& noun) {
    const std::uint32_t count = count_among(step, all);
    if (count > among.size()) {
      refuse(fmt::format("it needs {}, and only {} can be had", count_of(count, noun), among.size()),
             among.size() < all ? "take fewer: the probe's two ends are spared" : "take fewer");
    }
    // Not std::shuffle, whose order differs between standard libraries.
    for (std::size_t place = 0; place < count; ++place) {
      std::swap(among[place], among[place + (random_() % (among.size() - place))]);
    }
    among.resize(count);
    std::ranges::sort(among);
    return among;
  }

  Places victims_of(const v1::Step& step) {
    if (step.has_name()) {
      const Places named = living(selector_of(step.name()));
      if (named.empty()) {
        refuse(quote(step.name()) + " has no running participant by then",
               "name another target, or give earlier steps a `for`");
      }
      return named;
    }
    Places all = living([](const PlannedParticipant& one) { return !one.participant.server(); });
    const auto size = static_cast<std::uint32_t>(all.size());
    std::erase_if(all, [&](std::uint32_t place) { return first_of(place).participant.has_probe(); });
    return draw(all, step, size, "victim");
  }

  Places on_hosts_of(const v1::Step& step) {
    std::set<std::uint32_t> in_use;
    for (const std::uint32_t process :
         step.has_name() ? victims_of(step) : living([](const auto& /*one*/) { return true; })) {
      in_use.insert(first_of(process).host);
    }
    Places cut;
    std::ranges::copy_if(in_use, std::back_inserter(cut),
                         [&](std::uint32_t host) { return !plan_.site[host].is_inner(); });
    if (cut.empty()) {
      refuse(quote(step.name()) + " is not on the site's network", "name its robot");
    }
    cut = step.has_name() ? cut : draw(cut, step, static_cast<std::uint32_t>(cut.size()), "host");
    if (site_hosts(settings_) == 1) {
      refuse(fmt::format("{} parts hosts, and the point has 1",
                         step.action() == v1::STEP_ACTION_OUTAGE ? "an outage" : "a new address"),
             "use more hosts");
    }
    return living([&](const PlannedParticipant& one) {
      return std::ranges::binary_search(cut, plan_.site[one.host].uplink);
    });
  }

  void move(std::uint32_t host) {
    if (plan_.site[host].nat || plan_.site[host].routed) {
      refuse(fmt::format("{} is {}, which ties it to its address", hosts_[host].name(),
                         plan_.site[host].nat ? "behind `nat`" : "`routed`"),
             "leave that key out");
    }
    plan_.site[host].moves = true;
  }

  [[noreturn]] void refuse_group(const std::string& name) const {
    if (const v1::Settings* group = find_group(settings_, name)) {
      planned_participants(*group) == 0
          ? refuse("the group " + quote(name) + " is empty", "give it participants")
          : refuse("the group " + quote(name) + " has joined already",
                   "to have it come and go, use `leave` with `for`");
    }
    std::vector<std::string> names;
    std::ranges::transform(settings_.groups(), std::back_inserter(names), &v1::Settings::name);
    refuse(
        "there is no group " + quote(name) + " that could join",
        names.empty() ? "give a count or a share, or add the group under `groups`" : suggestion(name, names));
  }

  Places joiners(const v1::Step& step) {
    const Places joining = processes_with([&](const PlannedParticipant& one) { return one.phase == phase_; });
    if (joining.empty() && step.has_name()) {
      refuse_group(step.name());
    }
    for (const std::uint32_t process : joining) {
      if (cut_for_good_.contains(first_of(process).host)) {
        refuse("it would start participants on " + hosts_[first_of(process).host].name() +
                   ", which is cut off for good",
               "give the outage a `for`");
      }
    }
    return joining;
  }

  void end(std::uint32_t process, bool by_fault) {
    for (const std::uint32_t index : plan_.processes[process]) {
      plan_.participants[index].last_phase = phase_;
    }
    if (by_fault) {
      cut_for_good_.insert(first_of(process).host);
    }
    ended_ += plan_.processes[process].size();
    if (ended_ > max_ended) {
      refuse(fmt::format("by then, more than the limit of {} participants have been ended", max_ended),
             "take fewer, or lower `times`");
    }
  }

  /// With the same host, ports, endpoints and credentials.
  std::uint32_t add_successor(std::uint32_t victim) {
    Places members;
    for (const std::uint32_t index : plan_.processes[victim]) {
      PlannedParticipant next = plan_.participants[index];
      v1::Participant& participant = next.participant;
      participant.set_successor_of(original_of(participant));
      participant.set_index(members.emplace_back(plan_.participants.size()));
      participant.clear_peers_expected();
      next.start_offset = {};
      next.role = participant.server() ? v1::ROLE_SERVER : v1::ROLE_NEWCOMER;
      next.process = static_cast<std::uint32_t>(plan_.processes.size());
      next.phase = phase_;
      participant.clear_times_peers();
      plan_.domains[next.domain].set_successors(plan_.domains[next.domain].successors() + 1);
      plan_.participants.push_back(std::move(next));
    }
    plan_.processes.push_back(std::move(members));
    return static_cast<std::uint32_t>(plan_.processes.size()) - 1;
  }

  Plan& plan_;
  const v1::Settings& settings_;
  std::span<const v1::Host> hosts_;
  std::mt19937 random_;
  std::uint32_t line_ = 0;
  std::uint32_t phase_ = 1;
  std::size_t ended_ = 0;
  std::set<std::uint32_t> cut_for_good_;
};

}  // namespace

void choose_targets(Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts) {
  Targeter targeter(plan, settings, hosts);
  if (settings.has_probe_interval()) {
    targeter.place_probe();
  }
  for (const PlannedStep* last = nullptr; PlannedStep & planned : plan.steps) {
    targeter.choose(planned, std::exchange(last, &planned));
  }
}

std::string describe_victims(const Plan& plan, std::span<const v1::Host> hosts, const PlannedStep& step) {
  const auto listed = [](const std::vector<std::string>& names) {
    constexpr std::ptrdiff_t most = 8;
    return std::ssize(names) <= most
               ? join(names, ", ")
               : fmt::format("{} and {} more", join({names.begin(), names.begin() + most}, ", "),
                             names.size() - most);
  };
  std::set<std::uint32_t> places;
  std::vector<std::string> indexes;
  for (const std::uint32_t process : step.victims.empty() ? step.newcomers : step.victims) {
    for (const std::uint32_t index : plan.processes[process]) {
      places.insert(plan.participants[index].host);
      indexes.push_back(std::to_string(index));
    }
  }
  std::vector<std::string> names;
  std::ranges::transform(places, std::back_inserter(names),
                         [&](std::uint32_t host) { return hosts[host].name(); });
  if (indexes.empty() || is_network_fault(step.step.action())) {
    return listed(names);
  }
  return fmt::format("participant{} {} on {}", indexes.size() > 1 ? "s" : "", listed(indexes), listed(names));
}

}  // namespace discobench
