#include "monitor/watch/watch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "monitor/watch/saver.hpp"

namespace discobench::watch {
namespace {

using captures::second_ns;

constexpr std::uintmax_t largest_ring = 64 << 20;
/// A saved file goes on for so long after its problem was found.
constexpr std::int64_t aftermath_ns = 2 * second_ns;
constexpr std::int64_t between_saves_ns = 10 * second_ns;
constexpr std::int64_t between_forgettings_ns = 10 * second_ns;

}  // namespace

Watch::Watch(Settings chosen)
    : settings(std::move(chosen)), ring_(std::min(largest_ring, settings.room / 2)) {}

void Watch::add(const captures::Frame& frame) {
  advance(frame.at_ns);
  capture_.add(frame, [this](const captures::Datagram& datagram, const captures::Volume& traffic,
                             const captures::Participant* sender) {
    history_.add(
        sender != nullptr ? sender->address.value_or(datagram.source.address) : datagram.source.address,
        traffic);
    ring_.add(datagram, sender, capture_);
  });
}

void Watch::advance(std::int64_t unix_ns) {
  // Each second gets its counts as it ends. Those that would be forgotten at once are passed over.
  while (began_ && capture_.began_unix_ns + history_.seconds.back().until_ns <= unix_ns) {
    const std::int64_t end_ns =
        std::max(history_.seconds.back().until_ns, unix_ns - capture_.began_unix_ns - memory_ns);
    reach(capture_.began_unix_ns + end_ns);
    count_the_living();
    history_.advance(end_ns);
  }
  reach(unix_ns);
  began_ = true;
  follow_up();
}

void Watch::reach(std::int64_t unix_ns) {
  if (unix_ns - capture_.began_unix_ns > save_due_ns_) {
    capture_.advance(capture_.began_unix_ns + save_due_ns_);
    save_ring();
  }
  capture_.advance(unix_ns);
}

void Watch::count_the_living() {
  History::Second& now = history_.seconds.back();
  now.participants = now.endpoints = 0;
  for (const captures::Participant& one : capture_.participants) {
    if (one.lives()) {
      const auto [writers, readers] = capture_.living_endpoints_of(one);
      ++now.participants;
      now.endpoints += writers + readers;
    }
  }
}

void Watch::resume(std::int64_t unix_ns) {
  if (save_due_ns_ != captures::never) {
    save_ring();
  }
  ring_.drop_before(unix_ns);  // In a file, the gap would pass for everybody's silence
  capture_.resume(unix_ns);
  advance(unix_ns);
}

void Watch::follow_up() {
  const std::deque<captures::Event>& all = capture_.events.all;
  const std::uint64_t fresh = std::min<std::uint64_t>(capture_.events.total - events_told_, all.size());
  events_told_ = capture_.events.total;
  for (const captures::Event& event : all | std::views::drop(all.size() - fresh)) {
    settings.tell(false, fmt::format("{} {}: {}{}{}", clock_text(event.at_ns), event.name(), event.who,
                                     event.who.empty() || event.detail.empty() ? "" : ": ", event.detail));
  }
}

void Watch::review() {
  follow_up();
  {
    const captures::Analysis analysis(capture_);
    review_ = {capture_.span_ns, captures::problems_in(analysis), {}, captures::host_pairs_in(capture_)};
    review_.checks = captures::checks_of(analysis, review_.problems);
    for (const captures::Participant& one : capture_.participants) {
      if (one.lives()) {
        const auto [writers, readers] = capture_.living_endpoints_of(one);
        review_.writers += writers;
        review_.readers += readers;
        review_.endpoints_unknown += analysis.standings[one.place].all_endpoints_seen ? 0 : 1;
      }
    }
  }
  count_the_living();
  for (const captures::Problem& problem : review_.problems) {
    note(problem);
  }
  std::set<std::string> codes;
  for (const v1::Notice& trouble : troubles()) {
    if (!troubles_told_.contains(*codes.insert(trouble.code()).first)) {
      settings.tell(true, trouble.text());
    }
  }
  troubles_told_ = std::move(codes);
  if (capture_.span_ns >= next_forgetting_ns_ && !capture_.finished) {
    next_forgetting_ns_ = capture_.span_ns + between_forgettings_ns;
    capture_.forget(capture_.span_ns - memory_ns);
    std::erase_if(known_, [&](const auto& entry) { return entry.second < capture_.span_ns - memory_ns; });
    if (save_due_ns_ == captures::never) {
      ring_.drop_before(unix_ns() - memory_ns);
    }
  }
}

void Watch::note(const captures::Problem& problem) {
  if (!known_.insert_or_assign({problem.kind, problem.subject}, capture_.span_ns).second) {
    const auto same = std::ranges::find_if(findings.rbegin(), findings.rend(), [&](const Finding& one) {
      return one.problem.kind == problem.kind && one.problem.subject == problem.subject;
    });
    if (same != findings.rend()) {
      same->problem = problem;
      same->seen_ns = capture_.span_ns;
    }
    return;
  }
  ++found[static_cast<std::size_t>(problem.kind)];
  settings.tell(true, fmt::format("{} {}{}, since {}: {}", clock_text(capture_.span_ns),
                                  captures::name_of(problem.kind),
                                  problem.cause.empty() ? "" : " (" + problem.cause + ")",
                                  clock_text(problem.at_ns), problem.text));
  findings.push_back({problem, capture_.span_ns});
  if (findings.size() > most_findings) {
    findings.pop_front();
  }
  if (!settings.folder.empty() && save_due_ns_ == captures::never) {
    save_due_ns_ = std::max(capture_.span_ns + aftermath_ns, next_save_ns_);
    save_reason_ = captures::name_of(problem.kind);
  }
}

void Watch::save_ring() {
  save_due_ns_ = captures::never;
  next_save_ns_ = capture_.span_ns + between_saves_ns;
  std::string file;
  try {
    file = save(ring_, unix_ns(), reception.shift_ns, save_reason_, settings.folder, settings.room);
    ++saves;
    saving_fault.clear();
    settings.tell(false, "saved " + printable((settings.folder / file).string()));
  } catch (const std::exception& error) {
    saving_fault = printable(error.what());
  }
  for (Finding& finding : findings) {
    finding.file = std::exchange(finding.awaits_saving, false) ? file : finding.file;
  }
}

void Watch::finish() {
  reception.state = Reception::State::replayed;
  capture_.finish();
  stop();
}

void Watch::stop() {
  review();
  if (save_due_ns_ != captures::never) {
    save_ring();
    review();
  }
}

std::string Watch::clock_text(std::int64_t ns) const {
  return utc_text(capture_.began_unix_ns + ns + reception.shift_ns);
}

std::uint64_t Watch::living() const {
  return std::ranges::count_if(capture_.participants, &captures::Participant::lives);
}

std::map<History::Sender, std::uint64_t> Watch::living_by_sender() const {
  std::map<History::Sender, std::uint64_t> counts;
  for (const captures::Participant& one : capture_.participants) {
    counts[history_.sender_of(one.address)] += one.lives() ? 1 : 0;
  }
  return counts;
}

Notices Watch::troubles() const {
  Notices all = capture_.faults;
  if (reception.state == Reception::State::down) {
    all.push_back(notice("interface-down", quote(settings.name)));
  }
  if (reception.dropped > 0 && capture_.span_ns - reception.dropped_ns < memory_ns) {
    all.push_back(notice("frames-dropped", reception.dropped));
  }
  if (const std::uint64_t endpoints = capture_.endpoints_past_limit();
      endpoints > 0 || !capture_.past_limit.empty()) {
    all.push_back(notice("past-limit", capture_.past_limit.size(), endpoints));
  }
  if (!saving_fault.empty()) {
    all.push_back(notice("saving-stopped", saving_fault));
  }
  return all;
}

}  // namespace discobench::watch
