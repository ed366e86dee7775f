#include "monitor/analysis/captures/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench::captures {
namespace {

/// By then the libraries have announced themselves several times.
constexpr std::int64_t answer_patience_ns = second_ns;

std::string who(const Participant& participant) {
  const std::string name = name_of(participant);
  return to_text(participant.prefix) + (name.empty() ? "" : " (" + name + ")") +
         (participant.address ? " at " + address_text(*participant.address) : "");
}

std::string whose(const Analysis& analysis, const Endpoint& endpoint) {
  return who(*analysis.capture.find(endpoint.announcement.guid.prefix));
}

void add_clashes(const Analysis& analysis, std::vector<Problem>& problems) {
  const auto has = [](const Topic& topic, bool writer) {
    return std::ranges::any_of(
        topic.endpoints, [&](const Endpoint* one) { return one->announcement.policies.writer == writer; });
  };
  const Topic* before = nullptr;
  for (const Topic& topic : analysis.topics) {
    for (const auto& [policy, clash] : topic.clashes) {
      problems.push_back(
          {"incompatible-qos",
           fmt::format("on {}, {} cannot match for their {}, such as the writer of {} and the reader of {}",
                       quote(topic.name), count_of(clash.pairs, "pair"), policy,
                       whose(analysis, *clash.writer), whose(analysis, *clash.reader))});
    }
    if (before != nullptr && before->domain == topic.domain && before->name == topic.name &&
        ((has(*before, true) && has(topic, false)) || (has(*before, false) && has(topic, true)))) {
      problems.push_back(
          {"different-types", fmt::format("{} has the types {} and {}, which count as not matching",
                                          quote(topic.name), quote(before->type), quote(topic.type))});
    }
    before = &topic;
  }
}

void add_lapse(const Analysis& analysis, const Participant& one, std::vector<Problem>& problems) {
  if (!one.announcement || !one.shows_lease()) {
    return;
  }
  const double lease_s = one.announcement->lease_s;
  if (to_seconds(one.longest_silence_ns) > lease_s) {
    problems.push_back(
        {"expired-lease",
         fmt::format("{} was silent for {} from {} on, which is past its lease of {}, and came back",
                     who(one), format_seconds(to_seconds(one.longest_silence_ns)),
                     format_seconds(to_seconds(one.silence_began_ns)), format_seconds(lease_s))});
  }
  if (analysis.end_of(one) < one.left_ns) {
    problems.push_back(
        {"expired-lease",
         fmt::format("{} was last heard at {}, said no goodbye, and its lease of {} ran out", who(one),
                     format_seconds(to_seconds(one.last_heard_ns)), format_seconds(lease_s))});
  }
}

void add_unanswered(const Capture& capture, const Participant& one, std::vector<Problem>& problems) {
  if (!one.announcement || one.was_running || one.traffic.packets == 0 ||
      capture.addressed.contains(one.prefix) ||
      std::min(one.left_ns, capture.span_ns) - one.appeared_ns < answer_patience_ns) {
    return;
  }
  const bool alone = std::ranges::count(capture.participants, one.domain, &Participant::domain) == 1;
  problems.push_back(
      {"unanswered",
       fmt::format("{} announces itself, and nobody answers: {}", who(one),
                   alone && one.domain
                       ? fmt::format("no other participant of the capture is in its domain, {}", *one.domain)
                       : "it cannot be heard, or it was answered before the capture or out of its sight")});
}

}  // namespace

std::vector<Problem> problems_in(const Analysis& analysis) {
  std::vector<Problem> problems;
  add_clashes(analysis, problems);
  for (const Participant& one : analysis.capture.participants) {
    add_lapse(analysis, one, problems);
    add_unanswered(analysis.capture, one, problems);
    if (analysis.standings[one.place].shown == Shown::unfinished) {
      problems.push_back(
          {"unfinished", who(one) + " still lacked announcements of endpoints when the capture ended"});
    }
  }
  return problems;
}

Notices limits_of(const Analysis& analysis) {
  const Capture& capture = analysis.capture;
  Notices limits = capture.faults;
  const auto say = [&](NoticeCode<1> code, std::uint64_t count) {
    if (count > 0) {
      limits.push_back(notice(code, count));
    }
  };
  const auto with = [&](Shown shown) {
    return std::ranges::count(analysis.standings, shown, &Standing::shown);
  };
  const auto parts_two_systems = [&](std::int64_t seam_ns) {
    const auto any = [&](auto condition) { return std::ranges::any_of(capture.participants, condition); };
    return any([&](const Participant& one) { return one.appeared_ns < seam_ns; }) &&
           any([&](const Participant& one) { return one.appeared_ns >= seam_ns; }) &&
           !any([&](const Participant& one) {
             return one.appeared_ns < seam_ns && one.last_heard_ns >= seam_ns;
           });
  };
  if (std::ranges::any_of(capture.seams_ns, parts_two_systems)) {
    limits.push_back(notice("separate-systems"));
  }
  say("capture-began-late", with(Shown::before_capture));
  say("discovery-not-captured", with(Shown::not_captured));
  say("host-unseen", std::ranges::count_if(analysis.standings, [](const Standing& one) {
        return one.shown == Shown::complete && one.assumes_neighbours;
      }));
  say("discovery-encrypted", with(Shown::encrypted));
  say("endpoints-unknown", std::ranges::count(analysis.standings, false, &Standing::all_endpoints_seen));
  say("one-side-missing", std::ranges::count_if(capture.addressed, [&](const rtps::Prefix& prefix) {
        const Participant* one = capture.find(prefix);
        return one == nullptr || one->traffic.packets == 0;
      }));
  say("packets-cut-short", capture.counts.cut_short);
  say("fragments-missing", capture.counts.lacking_fragments);
  say("possible-copies", capture.counts.perhaps_duplicates);
  return limits;
}

}  // namespace discobench::captures
