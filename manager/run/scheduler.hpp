// Which run comes next. A sweep follows its schedule, and a search what it has found so far.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "proto/results.pb.h"

namespace discobench {

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Its id, point, repetition and attempt; if it is not to be run, also the status and the reason to store.
  /// It stays the next until `learn` is given its outcome. Nothing once the campaign is over.
  [[nodiscard]] std::optional<v1::Run> next() const;
  /// Any attempt. Learning a campaign's stored runs, in their order, resumes it.
  void learn(const v1::Run& run);
  /// The number of runs to come, by point. For a search it is a guess.
  [[nodiscard]] virtual std::map<std::uint32_t, unsigned> pending() const = 0;
  /// Complete and incomplete ones.
  [[nodiscard]] std::size_t runs_done() const { return runs_done_; }

 private:
  /// Gives the run its point and repetition; false if there is none left.
  virtual bool choose(v1::Run& run) const = 0;
  virtual void settle(const v1::Run& run) = 0;

  std::uint32_t id_ = 1;
  std::uint32_t attempt_ = 1;
  std::size_t runs_done_ = 0;
};

/// The campaign must outlive it.
std::unique_ptr<Scheduler> make_scheduler(const v1::Campaign& campaign);

}  // namespace discobench
