// How many fit? Which size a search tries next, and what it has found. Both follow from the runs alone, so
// that a search can be resumed, and read while it is under way. docs/search.md explains it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "monitor/results/series.hpp"

namespace discobench {

/// How many more sizes are tried on each side of the limit, since curves are noisy.
inline constexpr std::size_t confirmations = 2;

enum class Outcome : std::uint8_t { open, holds, undecided, fails };

bool is_within(const v1::Threshold& limit, double figure);

/// What is known of one size. It fails with its first run past the budget or a limit, and holds with its last
/// within. In a modelled lab it is undecided if its spread is wide, and reaches to both sides.
struct Trial {
  const v1::Point* point = nullptr;
  std::uint32_t size = 0;
  Outcome outcome = Outcome::open;
  unsigned runs = 0;
  unsigned runs_within = 0;
  std::vector<double> times_s;
  double worst_time_s = 0;  // Infinite after an incomplete run
  bool saturated = false;
  bool disturbed = false;  // By a CPU quota or by other programs
  std::string past_limit;  // The column of `within` that a complete run missed, with its figure

  void learn(const v1::Run& run, const v1::Search& search);
};

/// For each of the series' points that is not skipped.
std::vector<Trial> trials_of(const Series& series, const std::vector<v1::Run>& runs,
                             const v1::Search& search);

/// The index of the size to try: it doubles until one fails, bisects, and then confirms. Nothing at the end.
std::optional<std::size_t> next_trial(std::span<const Trial> trials);

struct Limit {
  std::optional<Trial> holds_up_to;  // It holds, as does every smaller size that was tried
  std::optional<Trial> largest_holding;
  std::optional<Trial> smallest_failing;
  std::vector<Trial> undecided;
  unsigned sizes_tried = 0;
  bool finished = false;
  std::vector<std::string> remarks;  // What its reader must know

  [[nodiscard]] bool monotonic() const {
    return !largest_holding || !smallest_failing || largest_holding->size < smallest_failing->size;
  }
};

Limit find_limit(const Series& series, const std::vector<v1::Run>& runs, const v1::Search& search);

}  // namespace discobench
