// results.db. docs/results.md describes its format.
#pragma once

#include <filesystem>
#include <vector>

#include <memory>
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "proto/results.pb.h"

namespace SQLite {
class Database;
}

namespace discobench {

inline constexpr const char* results_file = "results.db";

/// Users may name a folder by its results.db.
std::filesystem::path results_folder(const std::filesystem::path& named);

/// Their label, or else the folder.
inline std::string name_of_results(const v1::Campaign& campaign, const std::string& folder) {
  return campaign.label().empty() ? replace_all(printable(folder), "\n", " ") : campaign.label();
}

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
  void add(const v1::Run& run, const std::vector<v1::ParticipantResult>& participants,
           const std::vector<v1::IntervalResult>& intervals = {},
           const std::vector<v1::TopicResult>& topics = {});
  void update(const v1::Campaign& campaign);

  [[nodiscard]] v1::Campaign campaign() const;
  /// In the order of the schedule, from the run `first_id` on.
  [[nodiscard]] std::vector<v1::Run> runs(Attempts attempts = Attempts::last,
                                          std::uint32_t first_id = 0) const;
  /// With only these fields, which is faster, or with all.
  [[nodiscard]] std::vector<v1::ParticipantResult> participants(
      const v1::Run& run, const std::vector<std::string>& only = {}) const;
  /// By time, and then by host.
  [[nodiscard]] std::vector<v1::IntervalResult> intervals(const v1::Run& run) const;
  /// By the run's parts, and then by name.
  [[nodiscard]] std::vector<v1::TopicResult> topics(const v1::Run& run) const;

 private:
  Store(const std::filesystem::path& file, int flags);
  /// None if the results are older than that table.
  template <typename Row>
  [[nodiscard]] std::vector<Row> rows_in(const std::string& table, const v1::Run& run) const;

  std::filesystem::path file_;
  std::shared_ptr<SQLite::Database> database_;
};

}  // namespace discobench
