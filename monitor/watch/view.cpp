#include "monitor/watch/view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/captures/findings/tables.hpp"
#include "monitor/table/card.hpp"
#include "monitor/view/capture.hpp"
#include "monitor/view/words.hpp"

namespace discobench::watch {
namespace {

using captures::to_seconds;

constexpr std::size_t most_shown = 200;
constexpr std::size_t recent_seconds = 60;

Table titled(Table table, const char* title, std::string note = {}) {
  table.title = title;
  table.note = std::move(note);
  return table;
}

Table findings_table(const Watch& watch) {
  const std::vector<Finding> newest_first(watch.findings.rbegin(), watch.findings.rend());
  return titled(tabulate(newest_first,
                         [&](Table& table, const Finding& one) {
                           table.add("began", as::text, watch.clock_text(one.problem.at_ns))
                               .add("kind", as::text, captures::name_of(one.problem.kind))
                               .add("cause", as::text, one.problem.cause)
                               .add("saved in", as::text, one.file)
                               .add("problem", as::text, printable(one.problem.text));
                           table.rows.back().stalled = one.seen_ns == watch.last_review().at_ns;
                         }),
                "Problems, the newest first", watch.findings.empty() ? "None has been found." : "");
}

Table events_table(const Watch& watch) {
  const std::deque<captures::Event>& all = watch.capture().events.all;
  std::vector<captures::Event> newest_first(
      all.rbegin(),
      all.rbegin() + static_cast<std::ptrdiff_t>(std::min(all.size(), captures::Events::fewest_kept)));
  std::ranges::stable_sort(newest_first, std::greater(), &captures::Event::at_ns);
  return titled(tabulate(newest_first,
                         [&](Table& table, const captures::Event& event) {
                           table.add("time", as::text, watch.clock_text(event.at_ns))
                               .add("event", as::text, event.name())
                               .add("who", as::text, printable(event.who))
                               .add("detail", as::text, printable(event.detail));
                         }),
                "Events, the newest first");
}

Table living_table(const Watch& watch) {
  const captures::Capture& capture = watch.capture();
  std::vector<const captures::Participant*> living;
  for (const captures::Participant& one : capture.participants) {
    if (one.lives()) {
      living.push_back(&one);
    }
  }
  std::ranges::stable_sort(living, std::greater(), [](const auto* one) { return one->traffic.bytes; });
  Table table{.title = "Participants now, the busiest senders first"};
  if (living.size() > most_shown) {
    table.note = fmt::format("These are {} of {}.", most_shown, living.size());
  }
  for (const captures::Participant* one : living | std::views::take(most_shown)) {
    const auto [writers, readers] = capture.living_endpoints_of(*one);
    const bool known = writers + readers > 0 || (one->tells_of_endpoints && one->announced.has_all());
    table.row()
        .add("participant", as::text, captures::label_of(*one))
        .add("address", as::text, one->address ? address_text(*one->address) : "")
        .add("vendor", as::text, captures::vendor_name(one->vendor))
        .add("domain", as::number, one->domain)
        .add("writers", as::figure, only_if(known, writers))
        .add("readers", as::figure, only_if(known, readers))
        .add("seen since", as::text, watch.clock_text(one->appeared_ns))
        .add("seconds silent", as::figure,
             only_if(one->traffic.packets > 0, std::floor(to_seconds(capture.span_ns - one->last_heard_ns))))
        .add("sent", as::bytes, one->traffic.bytes);
  }
  return table;
}

/// The last minute, added up.
History::Second recent_traffic(const Watch& watch) {
  History::Second sum;
  for (const History::Second& second :
       watch.history().seconds | std::views::reverse | std::views::take(recent_seconds)) {
    sum.traffic.add(second.traffic);
    for (const auto& [sender, traffic] : second.by_sender) {
      sum.by_sender[sender].add(traffic);
    }
  }
  return sum;
}

Table senders_table(const Watch& watch, const History::Second& recent) {
  std::vector<std::pair<History::Sender, captures::Volume>> senders(recent.by_sender.begin(),
                                                                    recent.by_sender.end());
  std::ranges::stable_sort(senders, std::greater(), [](const auto& one) { return one.second.bytes; });
  std::map<History::Sender, std::uint64_t> living = watch.living_by_sender();
  return titled(tabulate(senders,
                         [&](Table& table, const std::pair<History::Sender, captures::Volume>& one) {
                           const auto& [sender, traffic] = one;
                           const auto bytes_of = [&](TrafficClass kind) {
                             return one.second.classes[static_cast<std::size_t>(kind)];
                           };
                           table.add("address", as::text, sender ? address_text(*sender) : "all others")
                               .add("participants", as::figure, living[sender])
                               .add("datagrams", as::figure, traffic.packets)
                               .add("sent", as::bytes, traffic.bytes)
                               .add("participant announcements", as::bytes, bytes_of(TrafficClass::spdp))
                               .add("endpoint announcements", as::bytes, bytes_of(TrafficClass::sedp))
                               .add("user data", as::bytes, bytes_of(TrafficClass::user));
                         }),
                "Bytes by sender, in the last minute");
}

Table unseen_table(const Watch& watch) {
  const Review& review = watch.last_review();
  Table table{.title = "What this watch cannot see"};
  const auto add = [&](const char* what, const std::string& now) {
    table.row().add("unseen", as::prose, what).add("now", as::text, now);
  };
  add("Unicast between other hosts, which a switch sends elsewhere unless it mirrors their ports",
      fmt::format("{} of {} within or between hosts", review.hosts.all - review.hosts.shown,
                  count_of(review.hosts.all, "path")));
  add("Endpoints that were announced before it began, until a newcomer is told of them in its sight",
      "those of " + count_of(review.endpoints_unknown, "participant"));
  add("Frames that the kernel dropped", std::to_string(watch.reception.dropped));
  return table;
}

v1::RunTimeline recent_timeline(const Watch& watch) {
  const std::deque<History::Second>& seconds = watch.history().seconds;
  const std::int64_t zero_ns = seconds.back().until_ns - (watch.capture().finished ? 0 : captures::second_ns);
  Table intervals;
  for (const History::Second& second : seconds) {
    if (second.until_ns <= zero_ns) {
      intervals.row()
          .add("time_s", as::seconds, to_seconds(second.until_ns - zero_ns))
          .add("span_s", as::seconds, 1)
          .add("participants", as::figure, second.participants)
          .add("endpoints", as::figure, second.endpoints);
      captures::add_traffic(intervals, second.traffic);
    }
  }
  return capture_timeline(intervals, watch.capture().storms.all, zero_ns);
}

}  // namespace

v1::View view_of(const Watch& watch) {
  constexpr std::array states{"listening", "waiting for the interface", "replaying", "the replay is over"};
  const captures::Capture& capture = watch.capture();
  const Review& review = watch.last_review();
  v1::View view;
  view.set_name(printable(watch.settings.name));
  view.set_test("watch");
  view.set_about(fmt::format(
      "{} · {} UTC · watched for {}", states.at(static_cast<std::size_t>(watch.reception.state)),
      watch.clock_text(capture.span_ns), format_seconds(std::floor(to_seconds(capture.span_ns)))));
  view.set_caption(view.name() + ", watched by discobench.");
  add_count(view, "Participants", static_cast<double>(watch.living()));
  add_count(view, "Writers", static_cast<double>(review.writers));
  add_count(view, "Readers", static_cast<double>(review.readers));
  using enum captures::Event::Kind;
  for (const auto& [label, kind] : {std::pair("Joins", join),
                                    {"Goodbyes", goodbye},
                                    {"Expiries", expiry},
                                    {"Restarts", restart},
                                    {"Storms", storm}}) {
    add_count(view, label, static_cast<double>(capture.events.counts[static_cast<std::size_t>(kind)]));
  }
  if (watch.is_stormy()) {
    say(view, "A storm is under way.", Tone::bad);
  }
  if (capture.participants.empty()) {
    say(view,
        capture.traffic.packets == 0 ? "No RTPS has been heard yet."
                                     : "No RTPS has been heard for five minutes.",
        Tone::warn);
  } else {
    say_verdict(view, review.problems, review.checks);
  }
  for (const v1::Notice& trouble : watch.troubles()) {
    view.add_warnings(trouble.text());
  }
  const History::Second recent = recent_traffic(watch);
  for (const auto& [key, table] : KeyedTables{
           {"problem", findings_table(watch)},
           {"event", events_table(watch)},
           {"participant", living_table(watch)},
           {"sender", senders_table(watch, recent)},
           {"system", titled(captures::per_class(recent.traffic), "Bytes by class, in the last minute")},
           {"unseen", unseen_table(watch)},
           {"check", checks_table(review.checks)}}) {
    *view.add_answers() = card_of(key, table);
  }
  *view.add_timeline() = recent_timeline(watch);
  return view;
}

}  // namespace discobench::watch
