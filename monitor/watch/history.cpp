#include "monitor/watch/history.hpp"

#include <algorithm>

namespace discobench::watch {

void History::add(const rtps::Address& address, const captures::Volume& traffic) {
  auto total = totals.find(address);
  if (total == totals.end()) {
    total = totals.size() > most_senders ? totals.begin() : totals.try_emplace(address).first;
  }
  Second& now = seconds.back();
  total->second.traffic.add(traffic);
  total->second.last_ns = now.until_ns;
  now.traffic.add(traffic);
  now.by_sender[total->first].add(traffic);
}

void History::advance(std::int64_t now_ns) {
  if (now_ns < seconds.back().until_ns) {
    return;
  }
  const std::int64_t oldest_ns = now_ns - (now_ns % captures::second_ns) - memory_ns;
  while (seconds.back().until_ns <= now_ns) {
    const Second& last = seconds.back();
    seconds.push_back(
        {std::max(last.until_ns, oldest_ns) + captures::second_ns, last.participants, last.endpoints});
  }
  while (seconds.front().until_ns <= oldest_ns) {
    seconds.pop_front();
  }
  std::erase_if(totals, [&](const auto& total) { return total.first && total.second.last_ns <= oldest_ns; });
}

}  // namespace discobench::watch
