#include "common/rtps/delivery.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace discobench::rtps {

bool NumberSet::contains(std::uint64_t number) const {
  return number < next_ || std::ranges::binary_search(beyond_, number);
}

bool NumberSet::insert(std::uint64_t number) {
  if (contains(number)) {
    return false;
  }
  if (number == next_) {
    insert_below(number + 1);
  } else {
    beyond_.insert(std::ranges::upper_bound(beyond_, number), number);
  }
  return true;
}

void NumberSet::insert_below(std::uint64_t end) {
  next_ = std::max(next_, end);
  auto kept = beyond_.begin();
  for (; kept != beyond_.end() && *kept <= next_; ++kept) {
    next_ += *kept == next_ ? 1 : 0;
  }
  beyond_.erase(beyond_.begin(), kept);
}

void NumberSet::erase_from(std::uint64_t first) {
  next_ = std::min(next_, first);
  beyond_.erase(std::ranges::lower_bound(beyond_, first), beyond_.end());
}

void NumberSet::erase(std::uint64_t number) {
  constexpr std::uint64_t most_kept = 4096;
  if (number >= next_) {
    std::erase(beyond_, number);
    return;
  }
  std::vector<std::uint64_t> between(std::min(most_kept, next_ - number - 1));
  std::iota(between.begin(), between.end(), number + 1);
  beyond_.insert(beyond_.begin(), between.begin(), between.end());
  next_ = number;
}

bool Delivery::arrives(std::uint64_t number) {
  last_ = std::max(last_, number);
  return arrived_.insert(number);
}

void Delivery::told(const Holdings& holdings) {
  constexpr std::uint64_t longest_loose_range = 256;
  const NumberList& until = holdings.void_until;
  last_ = std::max(last_, holdings.last);
  if (holdings.void_from <= arrived_.first_gap()) {
    arrived_.insert_below(until.next);
  } else {
    for (std::uint64_t number = holdings.void_from;
         number < std::min(until.next, holdings.void_from + longest_loose_range); ++number) {
      arrived_.insert(number);
    }
  }
  for (std::uint32_t bit = 0; bit < until.bits; ++bit) {
    if (until.has(bit)) {
      arrived_.insert(until.next + bit);
    }
  }
}

void Delivery::acknowledged(const NumberList& acknowledgement) {
  const std::uint64_t next = acknowledgement.next;
  if (next < next_) {  // The reader has begun anew
    arrived_.erase_from(next);
  }
  next_ = next;
  arrived_.insert_below(next);
  for (std::uint32_t bit = 0; bit < acknowledgement.bits; ++bit) {
    if (acknowledgement.has(bit)) {
      arrived_.erase(next + bit);
    }
  }
}

std::optional<Data> Assembler::add(const Submessage& submessage, std::uint64_t to) {
  constexpr std::size_t largest_sample = 1 << 20;
  constexpr std::size_t most_held_bytes = 8 << 20;
  constexpr std::size_t most_partials = 4096;
  std::optional<Data> data = submessage.whole ? submessage.data() : std::nullopt;
  if (!data || !data->fragments) {
    return data;
  }
  const Data::Fragments part = *std::exchange(data->fragments, std::nullopt);
  if (part.size == 0 || part.offset >= part.sample_size || part.sample_size > largest_sample) {
    return std::nullopt;
  }
  const auto take_out = [&](auto entry) {
    held_bytes_ -= entry->second.bytes.size();
    whole_ = std::move(partials_.extract(entry).mapped().bytes);
  };
  while (held_bytes_ > most_held_bytes || partials_.size() > most_partials) {
    take_out(std::ranges::min_element(partials_, {}, [](const auto& entry) { return entry.second.age; }));
  }
  const auto [entry, added] = partials_.try_emplace({submessage.source, submessage.writer, data->number, to});
  Partial& partial = entry->second;
  if (added) {
    partial = {std::vector<std::uint8_t>(part.sample_size), part.size, {}, ++begun_};
    held_bytes_ += part.sample_size;
  }
  const std::size_t size = std::min(part.size * part.count, part.sample_size - part.offset);
  if (partial.bytes.size() != part.sample_size || partial.fragment_size != part.size ||
      data->payload.size() < size) {
    return std::nullopt;
  }
  std::copy_n(data->payload.data(), size, partial.bytes.data() + part.offset);
  for (std::size_t at = part.offset; at < part.offset + size; at += part.size) {
    partial.fragments.insert((at / part.size) + 1);
  }
  if ((partial.fragments.first_gap() - 1) * part.size < part.sample_size) {
    return std::nullopt;
  }
  take_out(entry);
  data->payload = whole_;
  return data;
}

}  // namespace discobench::rtps
