#include "monitor/watch/metrics.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "monitor/captures/findings/tables.hpp"
#include "monitor/server/families.hpp"

namespace discobench::watch {

std::string metrics_of(const Watch& watch) {
  const captures::Capture& capture = watch.capture();
  const Review& review = watch.last_review();
  Families families;
  const auto add = [&](const std::string& name, const char* help, std::uint64_t value,
                       Families::Labels labels = {}) {
    families.add("watch_" + name, help, static_cast<double>(value), std::move(labels));
  };
  add("participants", "Living participants.", watch.living());
  for (const auto& [role, count] : {std::pair("writer", review.writers), {"reader", review.readers}}) {
    add("endpoints", "Living endpoints whose announcements were seen.", count, {{"role", role}});
  }
  add("participants_past_limit", "Participants that are only counted.", capture.past_limit.size());
  add("endpoints_past_limit", "Endpoints that are only counted.", capture.endpoints_past_limit());
  add("packets_total", "RTPS datagrams.", capture.traffic.packets);
  for (std::size_t kind = 0; kind < capture.traffic.classes.size(); ++kind) {
    add("bytes_total", "UDP payload, by class.", capture.traffic.classes[kind],
        {{"class", captures::class_name(static_cast<TrafficClass>(kind))}});
  }
  const std::map<History::Sender, std::uint64_t> living = watch.living_by_sender();
  for (const auto& [sender, total] : watch.history().totals) {
    const Families::Labels labels{{"address", sender ? address_text(*sender) : "other"}};
    add("sender_bytes_total", "UDP payload, by the sender's address.", total.traffic.bytes, labels);
    add("sender_participants", "Living participants, by address.",
        living.contains(sender) ? living.at(sender) : 0, labels);
  }
  for (std::size_t kind = 0; kind < captures::Event::names.size(); ++kind) {
    add("events_total", "Joins, goodbyes and other events.", capture.events.counts[kind],
        {{"kind", captures::Event::names[kind]}});
  }
  for (std::size_t place = 0; place < captures::problem_names.size(); ++place) {
    const auto kind = static_cast<captures::ProblemKind>(place);
    const Families::Labels labels{{"kind", captures::name_of(kind)}};
    add("problems", "Problems that last, or showed in the last five minutes.",
        std::ranges::count(review.problems, kind, &captures::Problem::kind), labels);
    add("problems_total", "Problems that were found.", watch.found[place], labels);
  }
  add("storm", "Whether a storm is under way.", watch.is_stormy() ? 1 : 0);
  add("interface_up", "Whether frames can be captured.",
      watch.reception.state == Reception::State::down ? 0 : 1);
  add("frames_dropped_total", "Frames that the kernel dropped before they were read.",
      watch.reception.dropped);
  add("saves_total", "Captures that were saved.", watch.saves);
  add("saving_failed", "Whether the last capture could not be saved.", watch.saving_fault.empty() ? 0 : 1);
  return families.text();
}

}  // namespace discobench::watch
