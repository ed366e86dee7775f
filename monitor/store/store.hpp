// results.db. docs/results.md describes its format.
#pragma once

#include <filesystem>
#include <vector>

#include "monitor/store/database.hpp"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr const char* results_file = "results.db";

enum class Attempts : std::uint8_t { last, all };

/// Not for two threads at once: each opens its own. No call keeps a lock once it has returned, so
/// a slow reader never holds up the campaign that is writing.
class Store {
 public:
  /// Makes the folder's results.db, which appears whole or not at all.
  static Store create(const std::filesystem::path& folder, const v1::Campaign& campaign);
  /// Throws bad input unless the folder holds results that this version can read.
  static Store open(const std::filesystem::path& folder);

  /// One transaction.
  void add(const v1::Run& run, const std::vector<v1::ParticipantResult>& participants);
  void update(const v1::Campaign& campaign);

  [[nodiscard]] v1::Campaign campaign() const;
  /// In the order of the schedule, from the run `first_id` on.
  [[nodiscard]] std::vector<v1::Run> runs(Attempts attempts = Attempts::last,
                                          std::uint32_t first_id = 0) const;
  [[nodiscard]] std::vector<v1::ParticipantResult> participants(const v1::Run& run) const;

 private:
  explicit Store(Database database) : database_(std::move(database)) {}
  void add_missing_columns();

  Database database_;
};

}  // namespace discobench
