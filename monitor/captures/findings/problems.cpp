#include "monitor/captures/findings/problems.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/captures/findings/meetings.hpp"

namespace discobench::captures {
namespace {

using Problems = std::vector<Problem>;

std::string time_text(std::int64_t ns) {
  return format_seconds(to_seconds(ns));
}

std::string whose(const Capture& capture, const Endpoint& endpoint) {
  const Participant& owner = capture.owner_of(endpoint);
  const std::string node = node_of(owner, endpoint);
  return node.empty() || !owner.address ? who(owner) : node + " at " + address_text(*owner.address);
}

std::string types_of(const Clash& clash) {
  const rtps::Type& offered = clash.writer->announcement.type;
  const rtps::Type& asked = clash.reader->announcement.type;
  if (offered.name != asked.name) {
    return fmt::format("the types {} and {}", quote(offered.name), quote(asked.name));
  }
  return asked.needs_description && offered.minimal == 0 && offered.opaque == 0
             ? "a reader that requires a description of the type, which the writer does not give"
             : "two structures under the type's name " + quote(offered.name);
}

void add_clashes(const Capture& capture, const TopicPairs& topic, Problems& problems) {
  const auto add = [&](ProblemKind kind, const char* cause, const Clash& clash, const std::string& policy,
                       const std::string& words) {
    problems.push_back({kind, cause, std::max(clash.writer->appeared_ns, clash.reader->appeared_ns),
                        fmt::format("on {}, {} {}, such as the writer of {} and the reader of {}",
                                    quote(topic_label(topic.name)), count_of(clash.pairs, "pair"), words,
                                    whose(capture, *clash.writer), whose(capture, *clash.reader)),
                        fmt::format("{} {} {}", topic.domain.value_or(0), policy, topic.name)});
  };
  for (const auto& [policy, clash] : topic.pairs.refused) {
    if (policy == type_policy) {
      add(ProblemKind::different_types, "", clash, policy, "cannot match for " + types_of(clash));
    } else if (policy == rtps::key_policy) {
      add(ProblemKind::different_types, "", clash, policy,
          "cannot match since only one side's type has a key");
    } else {
      add(ProblemKind::incompatible_qos, "incompatible-qos", clash, policy,
          "cannot match for their " + policy);
    }
  }
  if (const Clash& clash = topic.pairs.unknown; clash.pairs > 0) {
    add(ProblemKind::different_types, "", clash, "unknown",
        fmt::format("{} {}, and whether the library accepts that is unknown",
                    clash.pairs == 1 ? "has" : "have", types_of(clash)));
  }
}

bool has_stopped_announcing(const Participant& one, std::int64_t now_ns) {
  constexpr std::int64_t missed_periods = 5;
  return one.lives() && one.has_rhythm() &&
         now_ns - one.last_heard_ns > std::max(missed_periods * one.longest_pause_ns, 2 * second_ns);
}

void add_lapses(const Capture& capture, const Participant& one, Problems& problems) {
  const auto add = [&](ProblemKind kind, const char* cause, std::int64_t at_ns, const std::string& words,
                       std::int64_t until_ns = never) {
    problems.push_back({kind, cause, at_ns, who(one) + " " + words,
                        fmt::format("{} {}", to_text(one.prefix), one.lapses), until_ns});
  };
  const std::string lease =
      std::isfinite(one.lease_s()) ? "lease of " + format_seconds(one.lease_s()) : "endless lease";
  if (const auto [from_ns, until_ns] = one.last_lapse; one.lapses > 0) {
    add(ProblemKind::expired_lease, "", from_ns,
        fmt::format("was silent for {}, which is past its {}, and came back{}", time_text(until_ns - from_ns),
                    lease, one.lapses > 1 ? fmt::format(" (the last of {} times)", one.lapses) : ""),
        until_ns);
    problems.back().subject =
        fmt::format("{} {}", to_text(one.prefix), one.lapses - 1);  // As while it lasted
  }
  if (one.expired_ns < one.left_ns) {
    add(ProblemKind::expired_lease, one.relays ? "no-server" : "crash", one.last_heard_ns,
        fmt::format("fell silent without a goodbye, and its {} ran out", lease));
  } else if (has_stopped_announcing(one, capture.span_ns)) {
    add(ProblemKind::silent, "not-noticed", one.last_heard_ns,
        fmt::format(
            "announced itself every {}, has been silent for {}, and its peers still hold it for its {}",
            time_text(one.longest_pause_ns), time_text(capture.span_ns - one.last_heard_ns), lease));
  }
  if (one.last_restart) {
    const bool unnoticed = one.restarted_unnoticed();
    add(ProblemKind::restart, unnoticed ? "quick-restart" : "", one.last_restart->until_ns,
        "restarted under its old GUID without a goodbye" +
            (unnoticed
                 ? ", within its " + lease + ", so its peers never saw it go and may not tell it all again"
                 : ""));
    problems.back().subject += " " + std::to_string(one.last_restart->until_ns);
  }
}

void add_losses(const Capture& capture, Problems& problems) {
  constexpr std::uint64_t fewest_lost = 10;
  constexpr double least_share = 0.05;
  for (const Crossing& link : capture.hosts().crossings()) {
    const std::string ends = fmt::format("from {} to {}", address_text(link.from), address_text(link.to));
    const std::uint64_t lost = link.sent - std::min(link.sent, link.arrived);
    if (link.arrived == 0) {
      continue;  // There may be no path, which matters only if participants then fail to meet
    }
    if (link.fastest_ns != never && link.slowest_ns - link.fastest_ns > second_ns) {
      problems.push_back({ProblemKind::loss, "saturated-link", 0,
                          fmt::format("datagrams {} waited in a queue for up to {}", ends,
                                      time_text(link.slowest_ns - link.fastest_ns)),
                          ends});
    } else if (lost >= fewest_lost &&
               static_cast<double>(lost) >= least_share * static_cast<double>(link.sent)) {
      const std::int64_t dark_ns = link.dark_until_ns - link.dark_from_ns;
      const bool is_outage = dark_ns > second_ns;
      problems.push_back(
          {ProblemKind::loss, "loss", is_outage ? link.dark_from_ns - capture.began_unix_ns : 0,
           fmt::format(
               "{}{} of {} datagrams {} are not in the receiver's capture",
               is_outage ? "nothing got through for " + time_text(dark_ns) + ", as in an outage: " : "", lost,
               link.sent, ends),
           ends, is_outage ? link.dark_until_ns - capture.began_unix_ns : never});
    }
  }
}

}  // namespace

std::vector<Problem> problems_in(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  Problems problems = failed_meetings(analysis);
  for (const TopicPairs& topic : analysis.pairs) {
    add_clashes(capture, topic, problems);
  }
  for (const Participant& one : capture.participants) {
    add_lapses(capture, one, problems);
  }
  for (const Storm& storm : capture.storms.all) {
    problems.push_back(
        {ProblemKind::storm, storm.trigger, storm.from_ns,
         fmt::format("for {}, {}", time_text(storm.until_ns - storm.from_ns), describe(storm, capture)),
         std::to_string(storm.from_ns), storm.until_ns});
  }
  add_losses(capture, problems);
  std::ranges::stable_sort(problems, {}, &Problem::at_ns);
  return problems;
}

}  // namespace discobench::captures
