#include "monitor/captures/wire/storms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/captures/wire/names.hpp"

namespace discobench::captures {
namespace {

constexpr std::int64_t slice_ns = second_ns / 10;
constexpr std::int64_t storm_window_ns = second_ns;
constexpr double storm_share = 0.2;
/// By `Announced`. A few participants repeat a large share of their few announcements, and harm nobody.
constexpr std::array<std::uint64_t, 2> fewest_repeats{5000, 500};
/// What happened longer before a storm did not set it off.
constexpr std::int64_t trigger_span_ns = 3 * second_ns;
constexpr std::size_t most_tallied = 4096;
constexpr std::size_t most_storms = 10'000;

template <typename Tally, typename Key>
void tally(Tally& counts, const Key& key, std::uint64_t more) {
  if (const auto found = counts.find(key); found != counts.end()) {
    found->second += more;
  } else if (counts.size() < most_tallied) {
    counts.emplace(key, more);
  }
}

template <typename Tally, typename Label>
std::string largest_of(const Tally& counts, Label label) {
  constexpr std::size_t most_named = 3;
  std::vector<const typename Tally::value_type*> ranked;
  for (const auto& entry : counts) {
    ranked.push_back(&entry);
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto* entry) { return entry->second; });
  std::vector<std::string> parts(ranked.size());
  for (std::size_t place = 0; place < std::min(most_named, ranked.size()); ++place) {
    parts[place] = fmt::format("{} ({})", label(ranked[place]->first), ranked[place]->second);
  }
  return abridged_list(std::move(parts), most_named, ", ");
}

bool has_repeats(const Repeats& some) {
  return !some.by_sender.empty();
}

}  // namespace

void Repeats::add(const Repeats& more) {
  for (std::size_t kind = 0; kind < of.size(); ++kind) {
    of[kind].announcements += more.of[kind].announcements;
    of[kind].repeats += more.of[kind].repeats;
  }
  for (const auto& [sender, count] : more.by_sender) {
    tally(by_sender, sender, count);
  }
  for (const auto& [topic, count] : more.by_topic) {
    tally(by_topic, topic, count);
  }
}

std::string describe(const Storm& storm, const Roster& roster) {
  const auto& [participants, endpoints] = storm.repeats.of;
  const std::string senders = largest_of(storm.repeats.by_sender, [&](Id id) {
    const Participant* sender = roster.find(id);
    return sender != nullptr ? who(*sender) : "one that has gone";
  });
  const std::string topics =
      largest_of(storm.repeats.by_topic, [](const std::string& topic) { return quote(topic_label(topic)); });
  return fmt::format(
      "{} of {} announcements of endpoints and {} of {} of participants were repeats. They came from {}. "
      "{}{}",
      endpoints.repeats, endpoints.announcements, participants.repeats, participants.announcements, senders,
      topics.empty() ? "" : "Their topics were " + topics + ". ", storm.trigger_words);
}

void Storms::add(Announced what, const Participant& sender, bool repeat, std::string_view topic) {
  Repeats::Counts& counts = present_.repeats.of[static_cast<std::size_t>(what)];
  ++announcements;
  ++counts.announcements;
  if (repeat) {
    ++counts.repeats;
    tally(present_.repeats.by_sender, sender.id, 1);
    if (!topic.empty()) {
      tally(present_.repeats.by_topic, topic, 1);
    }
  }
}

void Storms::advance(std::int64_t now_ns, bool finally) {
  while (present_.from_ns + slice_ns <= now_ns) {
    close_slice();
    const bool calm =
        (all.empty() || all.back().over) && std::ranges::none_of(window_, has_repeats, &Slice::repeats);
    if (calm && present_.from_ns + storm_window_ns < now_ns) {
      window_.clear();
      present_.from_ns = now_ns - (now_ns % slice_ns);
    }
  }
  if (finally) {
    close_slice();
  }
}

void Storms::close_slice() {
  const std::int64_t end_ns = present_.from_ns + slice_ns;
  window_.push_back(std::exchange(present_, {end_ns}));
  while (window_.front().from_ns < end_ns - storm_window_ns) {
    window_.pop_front();
  }
  const bool under_way = !all.empty() && !all.back().over;
  bool rages = false;
  for (std::size_t kind = 0; kind < fewest_repeats.size(); ++kind) {
    Repeats::Counts sum;
    for (const Slice& slice : window_) {
      sum.announcements += slice.repeats.of[kind].announcements;
      sum.repeats += slice.repeats.of[kind].repeats;
    }
    // One that is under way goes on at half the rate, so that it is not told as many.
    rages =
        rages || (sum.repeats >= fewest_repeats[kind] / (under_way ? 2 : 1) &&
                  static_cast<double>(sum.repeats) >= storm_share * static_cast<double>(sum.announcements));
  }
  if (!rages) {
    if (under_way) {
      all.back().over = true;
      events_.add({all.back().until_ns, Event::Kind::calm, 0, {}, describe(all.back(), roster_)});
    }
    return;
  }
  if (!under_way) {
    const std::int64_t after_ns = all.empty() ? 0 : all.back().until_ns;
    const auto first = std::ranges::find_if(
        window_, [&](const Slice& slice) { return slice.from_ns >= after_ns && has_repeats(slice.repeats); });
    const std::int64_t from_ns = first == window_.end() ? end_ns - slice_ns : first->from_ns;
    if (all.size() >= most_storms) {
      all.pop_front();
    }
    all.push_back({from_ns, from_ns});
  }
  Storm& storm = all.back();
  if (!under_way || has_repeats(window_.back().repeats)) {
    for (const Slice& slice : window_) {
      if (slice.from_ns >= storm.until_ns) {
        storm.repeats.add(slice.repeats);
      }
    }
    storm.until_ns = end_ns;
  }
  if (!under_way) {
    find_trigger(storm);
    events_.add({storm.from_ns, Event::Kind::storm, 0, {}, describe(storm, roster_)});
  }
}

// A restart or a lease explains newcomers too, so those come first.
void Storms::find_trigger(Storm& storm) const {
  const std::int64_t since_ns = storm.from_ns - trigger_span_ns;
  const auto set = [&](const char* trigger, const std::string& words) {
    storm.trigger = trigger;
    storm.trigger_words = "It was set off by " + words;
  };
  for (auto event = events_.all.rbegin();
       event != events_.all.rend() && event->at_ns >= since_ns - (2 * quiet_ns); ++event) {
    if (event->at_ns >= since_ns && event->kind == Event::Kind::restart) {
      set("restart", "a restart of " + event->who);
      return;
    }
    if (event->at_ns >= since_ns &&
        (event->kind == Event::Kind::comeback || event->kind == Event::Kind::forgotten)) {
      set("lease", "a lease that ran out, of " + event->who);
      return;
    }
  }
  std::size_t joiners = 0;
  const Participant* first = nullptr;
  for (auto one = roster_.participants.rbegin();
       one != roster_.participants.rend() && one->appeared_ns >= since_ns; ++one) {
    joiners += one->is_new ? 1 : 0;
    first = one->is_new ? &*one : first;
  }
  if (first == nullptr) {
    set("repeats", "the repeats themselves: nobody had joined, restarted or come back");
  } else {
    set("joiner", joiners == 1 ? "a joiner, " + who(*first)
                               : fmt::format("{} joiners, the first {}", joiners, who(*first)));
  }
}

}  // namespace discobench::captures
