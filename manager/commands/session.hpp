// What `run` and `advise` share: their options, the record of a campaign, and its results folder.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "manager/commands/invocation.hpp"
#include "manager/commands/monitoring.hpp"
#include "manager/points/domains.hpp"
#include "manager/run/attempt.hpp"

namespace discobench {

struct Session : Invocation {
  std::string out;
  std::string label;
  std::string junit;
  bool resume = false;
  Monitoring monitoring;
  std::optional<v1::Campaign> stored;  // Of the campaign that is resumed
  DomainChoice domains;

  void declare(CLI::App& command);
  /// Checks the flags, and reads `stored`. Without a file, it takes the campaign and the lab from there.
  void begin(const CLI::App& command);
  /// Opens the lab for these points.
  std::unique_ptr<Lab> open(const std::vector<PointRequest>& requests);
  /// Adds how the campaign came about, and what it asks.
  void stamp(v1::Campaign& record, const Lab& opened, const Goals& goals) const;
  /// Chooses the points' domains, on a shared lab after listening, and checks the lab.
  void settle_in(Lab& opened, ResolvedCampaign& campaign);
  /// `out`, or else results/<name>-<time>.
  [[nodiscard]] std::filesystem::path folder_for(std::string name) const;
  /// Says what is known before any run.
  void announce(const v1::Campaign& record, const std::string& summary);

  using Work = std::function<void(RunContext&)>;
  /// Opens the results, does the work, and prints and writes what came of it, even if it fails.
  std::unique_ptr<Monitor> conduct(const ResolvedCampaign& campaign, Lab& opened, const CLI::App& command,
                                   const std::string& summary, const Work& work);
};

/// With --resume, they come on top of those that the results were begun with.
struct AdviceOptions {
  std::optional<Clock::duration> time;
  std::vector<std::string> without;
};

/// `advise`, which is also what `run --resume` goes on with in its results.
ExitStatus advise(Session& session, const AdviceOptions& options, const CLI::App& command);

}  // namespace discobench
