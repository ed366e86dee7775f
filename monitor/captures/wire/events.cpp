#include "monitor/captures/wire/events.hpp"

#include "monitor/captures/wire/names.hpp"

namespace discobench::captures {

void Events::add(Event event) {
  ++counts[static_cast<std::size_t>(event.kind)];
  ++total;
  all.push_back(std::move(event));
  if (all.size() > most_kept) {
    all.pop_front();
  }
}

void Events::add(std::int64_t at_ns, Event::Kind kind, const Participant& subject, std::string detail) {
  add({at_ns, kind, subject.id, who(subject), std::move(detail)});
}

void Events::forget(std::int64_t before_ns) {
  while (all.size() > fewest_kept && all.front().at_ns < before_ns) {
    all.pop_front();
  }
}

}  // namespace discobench::captures
