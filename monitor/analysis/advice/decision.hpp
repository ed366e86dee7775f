// The ranking of the cures, and what to do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "monitor/analysis/advice/entrants.hpp"
#include "monitor/table/table.hpp"

namespace discobench {

/// A cure at the size that is asked about.
struct Placing {
  enum class Basis : std::uint8_t { run, forecast, bound, stalled, none };

  Entrant entrant;
  Basis basis = Basis::none;
  Estimate time;                        // A bound has only its `low`
  std::optional<double> network_bytes;  // Run or forecast, as the time is
  std::string missed;                   // The column of a threshold that it does not meet

  [[nodiscard]] bool has_time() const { return basis <= Basis::forecast; }
};

struct Decision {
  std::vector<Placing> ranking;
  std::optional<std::size_t> recommended;  // Its place there
  std::vector<std::pair<std::string, Tone>> sentences;
};

/// The campaign must have advice, and outlive the result.
Decision decide(const v1::Campaign& campaign, const std::vector<v1::Run>& runs);

/// The table per cure, which also has those that were left out.
Table cures_table(const v1::Campaign& campaign, const Decision& decision);
/// For people: the ranking, and what each cure costs.
Table ranking_answer(const v1::Campaign& campaign, const Decision& decision);
Table costs_answer(const v1::Campaign& campaign);

}  // namespace discobench
