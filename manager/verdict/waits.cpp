#include "manager/verdict/waits.hpp"

#include <algorithm>
#include <map>

#include "common/figures/numbers.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/metrics.hpp"
#include "manager/verdict/gaps.hpp"
#include "monitor/results/summary.hpp"

namespace discobench {
namespace {

/// All instants are seconds from the run's start, on the participants' clock.
class Waits {
 public:
  Waits(const Facts& facts, Verdict& verdict)
      : facts_(facts), results_(verdict.participants), slowdown_(slowdown_of(facts.settings())) {
    for (const PlannedParticipant& one : facts.plan.participants) {
      if (one.phase == 0 && !one.participant.server()) {
        first_.push_back(&one);
        if (one.robot > 0) {
          double& on = robots_on_.try_emplace(one.robot, start_of(one)).first->second;
          on = std::min(on, start_of(one));
        }
      }
    }
  }

  [[nodiscard]] bool is_complete() const {
    return !robots_on_.empty() && std::ranges::none_of(first_, [&](const PlannedParticipant* one) {
      return is_measured(results_[one->participant.index()]) &&
             !results_[one->participant.index()].has_discovery_time_s();
    });
  }

  [[nodiscard]] double settling_s() const {
    double last_on = 0;
    double settled = 0;
    for (const PlannedParticipant* one : first_) {
      last_on = std::max(last_on, robot_on(*one));
      settled = std::max(settled, completion_of(*one));
    }
    return std::max(0.0, settled - last_on);
  }

  /// Where all robots start together, each is ready when its participants are complete.
  void take_completions() {
    for (const PlannedParticipant* one : first_) {
      charge(*one, completion_of(*one));
    }
  }

  /// A pair is charged to the robot that was switched on later.
  void take_accounts(const std::vector<const v1::Account*>& accounts) {
    const auto indexes = speakers(facts_.plan, facts_.seen);
    for (const PlannedParticipant* one : first_) {
      v1::ParticipantResult& result = results_[one->participant.index()];
      const v1::Account* account = accounts[one->participant.index()];
      const auto longest_wait = [&](const google::protobuf::Map<std::uint64_t, std::int64_t>& instants) {
        double longest = 0;
        for (const auto& [name, ns] : instants) {
          const auto index = indexes.find(name);
          const PlannedParticipant& peer =
              index == indexes.end() ? *one : facts_.plan.participants[index->second];
          const double at = start_of(*one) + modelled_seconds(ns, slowdown_);
          longest = std::max(longest, at - std::max(start_of(*one), start_of(peer)));
          charge(robot_on(peer) > robot_on(*one) ? peer : *one, at);
        }
        return longest;
      };
      if (result.has_discovery_time_s()) {
        result.set_match_time_s(longest_wait(account->matched_ns()));
        result.set_discovery_time_s(std::max(result.match_time_s(), longest_wait(account->listed_ns())));
      }
    }
  }

  /// From the start of the last participant that each meets, and that was on by then.
  void count_from_last_start(std::span<const Field* const> times) {
    std::map<std::string, std::vector<double>> starts;  // By domain and reach
    for (const PlannedParticipant* one : first_) {
      const auto [known, added] = starts.try_emplace(std::to_string(one->domain) + " " +
                                                     one->participant.reach().SerializeAsString());
      for (const PlannedParticipant* other : added ? std::span(first_) : std::span(first_).first(0)) {
        if (meets(one->participant, other->participant)) {
          known->second.push_back(start_of(*other));
        }
      }
      for (const Field* time : times) {
        v1::ParticipantResult& result = results_[one->participant.index()];
        if (const Value value = value_of(result, time); value != Value{}) {
          const double at = start_of(*one) + std::get<double>(value);
          double from = start_of(*one);
          for (const double start : known->second) {
            from = start <= at ? std::max(from, start) : from;
          }
          assign(result, time, at - from);
        }
      }
    }
  }

  void write_ready_times() {
    for (const PlannedParticipant* one : first_) {
      if (one->robot > 0) {
        results_[one->participant.index()].set_robot_ready_time_s(ready_[one->robot]);
      }
    }
  }

 private:
  [[nodiscard]] double start_of(const PlannedParticipant& one) const {
    return modelled_seconds(one.start_offset.count(), slowdown_);
  }
  [[nodiscard]] double completion_of(const PlannedParticipant& one) const {
    const v1::ParticipantResult& result = results_[one.participant.index()];
    return result.has_discovery_time_s() ? start_of(one) + result.discovery_time_s() : 0;
  }
  /// One that is part of no robot was there before all.
  [[nodiscard]] double robot_on(const PlannedParticipant& one) const {
    return one.robot > 0 ? robots_on_.at(one.robot) : -1;
  }
  void charge(const PlannedParticipant& one, double at) {
    ready_[one.robot] = std::max(ready_[one.robot], at - robot_on(one));
  }

  const Facts& facts_;
  std::vector<v1::ParticipantResult>& results_;
  Slowdown slowdown_;
  std::vector<const PlannedParticipant*> first_;
  std::map<std::uint32_t, double> robots_on_;
  std::map<std::uint32_t, double> ready_;
};

}  // namespace

void add_waits(const Facts& facts, Verdict& verdict, v1::SystemResult& system) {
  Waits waits(facts, verdict);
  const bool is_complete = waits.is_complete();
  if (is_complete) {
    system.set_settling_time_s(waits.settling_s());
  }
  if (facts.settings().power_on() == 0) {
    if (is_complete) {
      waits.take_completions();
      waits.write_ready_times();
    }
    return;
  }
  std::vector<const Field*> times;
  for (const char* name : {"participant_discovery_time_s", "authentication_time_s",
                           "library_discovery_time_s", "discovery_time_s", "match_time_s"}) {
    times.push_back(find_metric(name)->field);
  }
  const std::vector<const v1::Account*> accounts = facts.accounts();
  const bool knows_pairs =
      !is_by_wire(facts.settings()) &&
      std::ranges::all_of(facts.plan.participants, [&](const PlannedParticipant& one) {
        return !one.participant.times_peers() || accounts[one.participant.index()] != nullptr;
      });
  waits.count_from_last_start(std::span(times).first(knows_pairs ? 3 : 5));
  if (knows_pairs) {
    waits.take_accounts(accounts);
  }
  if (knows_pairs && is_complete) {
    waits.write_ready_times();
  }
}

}  // namespace discobench
