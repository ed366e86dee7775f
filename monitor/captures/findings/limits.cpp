#include "monitor/captures/findings/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "monitor/captures/findings/meetings.hpp"

namespace discobench::captures {
namespace {

/// Of `all` things, the capture shows `shown`.
Check covering(ProblemKind kind, std::uint64_t shown, std::uint64_t all, const std::string& checked,
               const std::string& unchecked) {
  if (shown >= all) {
    return {kind, Check::Outcome::clear, checked};
  }
  return shown == 0 ? Check{kind, Check::Outcome::not_shown, unchecked}
                    : Check{kind, Check::Outcome::partial, checked + "; " + unchecked};
}

}  // namespace

std::vector<Check> checks_of(const Analysis& analysis, const std::vector<Problem>& problems) {
  using enum ProblemKind;
  const Capture& capture = analysis.capture;
  const std::uint64_t all = capture.participants.size();
  const auto count = [&](auto condition) -> std::uint64_t {
    return std::ranges::count_if(capture.participants, condition);
  };
  const auto per_participant = [&](ProblemKind kind, std::uint64_t shown, const char* checked,
                                   const char* unchecked) {
    return covering(kind, shown, all, fmt::format(fmt::runtime(checked), count_of(shown, "participant")),
                    fmt::format(fmt::runtime(unchecked), count_of(all - shown, "participant")));
  };
  const bool all_counted =
      std::ranges::all_of(analysis.pairs, [](const TopicPairs& one) { return one.pairs.counted; });
  const std::uint64_t told =
      all_counted ? std::ranges::count(analysis.standings, true, &Standing::all_endpoints_seen) : 0;
  const HostPairs hosts = host_pairs_in(capture);
  const std::uint64_t fresh = count([](const Participant& one) { return one.is_new; });
  const std::string out_of_sight = "the unicast on " + count_of(hosts.all - hosts.shown, "path") +
                                   " within or between hosts is out of sight";
  const auto per_hosts = [&](ProblemKind kind, const char* checked) {
    return covering(kind, hosts.shown, hosts.all,
                    hosts.all == 0 ? "no domain has two participants"
                                   : fmt::format("{}, on {} within or between hosts", checked,
                                                 count_of(hosts.shown, "path")),
                    out_of_sight);
  };
  const std::uint64_t recent = count([&](const Participant& one) {
    return capture.span_ns - one.appeared_ns < quiet_ns && one.end_ns() == never &&
           analysis.standings[one.place].shown != Shown::complete;
  });
  const auto per_answer = [&](ProblemKind kind, const char* checked) {
    return recent == 0 || hosts.shown == 0
               ? per_hosts(kind, checked)
               : covering(kind, all - recent, all, per_hosts(kind, checked).scope,
                          count_of(recent, "participant") + " came less than a second before the end");
  };
  const auto per_meeting = [&](ProblemKind kind, const char* checked) {
    const Check answers = per_answer(kind, checked);
    return fresh + 1 >= all || answers.outcome == Check::Outcome::not_shown
               ? answers
               : covering(kind, fresh, all, answers.scope,
                          count_of(all - fresh, "participant") + " may have met before the capture");
  };
  const std::uint64_t timed = std::ranges::count_if(analysis.standings, [](const Standing& one) {
    return one.shown == Shown::complete || one.shown == Shown::unfinished || one.shown == Shown::no_peer;
  });
  const std::vector<Crossing> links = capture.hosts().crossings();
  const bool secure = count([](const Participant& one) {
                        return one.encrypts || (one.announcement && one.announcement->secure);
                      }) > 0;
  std::vector<Check> checks{
      per_participant(incompatible_qos, told, "the policies of all endpoints of {}",
                      "endpoints of {} are unknown"),
      per_participant(different_types, told, "the types and keys of all endpoints of {}",
                      "endpoints of {} are unknown"),
      per_meeting(unanswered, "that each newcomer was addressed"),
      per_meeting(unmet, "that all who look for each other met"),
      per_answer(one_way, "that heartbeats were answered"),
      secure ? per_meeting(failed_handshake, "that each handshake ended")
             : Check{failed_handshake, Check::Outcome::clear, "nobody uses DDS Security"},
      per_participant(unfinished, timed, "the discovery of {}",
                      "the discovery of {} is not in the capture, or encrypted"),
      per_participant(expired_lease, count([&](const Participant& one) {
                        return one.left_ns != never ||
                               (one.shows_lease() &&
                                to_seconds(capture.span_ns - one.appeared_ns) > one.lease_s());
                      }),
                      "the leases of {}", "the capture spans no whole lease of {}"),
      per_participant(silent,
                      count([](const Participant& one) { return one.left_ns != never || one.has_rhythm(); }),
                      "the periodic announcements of {}",
                      "the capture has too few announcements of {} to know their period"),
      per_participant(restart, count([](const Participant& one) {
                        return std::ranges::any_of(one.beats, &Participant::Beat::count);
                      }),
                      "the heartbeats of {}", "the capture has no heartbeat of {}"),
      per_hosts(storm, "the share of repeats in each second"),
      covering(loss, std::min<std::uint64_t>(links.size(), 2 * hosts.apart), 2 * hosts.apart,
               hosts.apart == 0
                   ? "all are on one host"
                   : "what arrived, in " + count_of(links.size(), "direction") + " between hosts",
               "it takes the captures of both hosts, each with `-i any`"),
  };
  for (Check& check : checks) {
    if (const auto found = std::ranges::count(problems, check.kind, &Problem::kind); found > 0) {
      check = {check.kind, Check::Outcome::found, count_of(found, "problem")};
    }
  }
  return checks;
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
  say("one-side-missing",
      capture.awaited.size() + std::ranges::count_if(capture.participants, [](const Participant& one) {
        return one.addressed && one.traffic.packets == 0;
      }));
  say("matches-uncounted",
      std::ranges::count_if(analysis.pairs, [](const TopicPairs& one) { return !one.pairs.counted; }));
  say("packets-cut-short", capture.counts().cut_short);
  say("fragments-missing", capture.counts().lacking_fragments);
  say("possible-copies", capture.counts().perhaps_duplicates);
  return limits;
}

}  // namespace discobench::captures
