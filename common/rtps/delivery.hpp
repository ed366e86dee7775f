// How far a writer's samples have got to a reader, as the wire shows it.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "common/rtps/rtps.hpp"

namespace discobench::rtps {

/// Sequence numbers, which count from 1. It is small while they have few gaps.
class NumberSet {
 public:
  [[nodiscard]] bool contains(std::uint64_t number) const;
  /// False if it was there already.
  bool insert(std::uint64_t number);
  void insert_below(std::uint64_t end);
  void erase_from(std::uint64_t first);
  /// Taking out one far below the first gap forgets some of those between.
  void erase(std::uint64_t number);
  [[nodiscard]] std::uint64_t first_gap() const { return next_; }

 private:
  std::uint64_t next_ = 1;
  std::vector<std::uint64_t> beyond_;  // Ascending
};

/// A datagram that passes may still be dropped by the socket or the library. The reader's acknowledgements
/// tell, so a sample that it asks for again is news when it comes again.
class Delivery {
 public:
  /// Whether it is news.
  bool arrives(std::uint64_t number);
  void told(const Holdings& holdings);
  void acknowledged(const NumberList& acknowledgement);
  /// The reader may have dropped the writer, and if so is sent all again.
  void doubt() { arrived_ = {}; }

  [[nodiscard]] std::uint64_t last() const { return last_; }
  [[nodiscard]] std::uint64_t unacknowledged() const { return last_ + 1 - std::min(last_ + 1, next_); }
  [[nodiscard]] bool has_all() const { return arrived_.first_gap() > last_; }
  [[nodiscard]] std::uint64_t first_missing() const { return arrived_.first_gap(); }

 private:
  std::uint64_t last_ = 0;
  std::uint64_t next_ = 1;
  NumberSet arrived_;
};

/// Puts fragmented samples together. It gives the oldest up once it holds some megabytes.
class Assembler {
 public:
  /// The whole sample of a submessage, once there is one. Its bytes last until the next call. `to` keeps the
  /// copies for different readers apart.
  std::optional<Data> add(const Submessage& submessage, std::uint64_t to = 0);

 private:
  struct Partial {
    std::vector<std::uint8_t> bytes;
    std::size_t fragment_size = 0;
    NumberSet fragments;
    std::uint64_t age = 0;
  };

  std::map<std::tuple<Prefix, std::uint32_t, std::uint64_t, std::uint64_t>, Partial> partials_;
  std::size_t held_bytes_ = 0;
  std::uint64_t begun_ = 0;
  std::vector<std::uint8_t> whole_;
};

}  // namespace discobench::rtps
