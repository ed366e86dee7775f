// Grows a campaign, run by run, as the race between the cures asks for.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "manager/advice/question.hpp"
#include "manager/run/estimate.hpp"
#include "monitor/analysis/advice/race.hpp"

namespace discobench {

/// The cures that the user had ruled out when that advice was last run.
std::vector<std::string> ruled_out_in(const v1::Advice& advice);

class Adviser {
 public:
  /// Makes a campaign of one point, as it was read, on the lab.
  using Resolve = std::function<ResolvedCampaign(const PointRequest&)>;

  /// Finds out which cures apply, and gives the campaign its first point. Throws bad input if the system as
  /// it is cannot be run.
  Adviser(Question question, Resolve resolve, double time_s);

  [[nodiscard]] ResolvedCampaign& campaign() { return campaign_; }
  /// The real time of three runs each of the system as it is and of its first cure, at the smallest size.
  [[nodiscard]] double least_time_s() const;
  /// Enters the combinations and the points that a campaign had come to. Throws bad input if it asked
  /// otherwise.
  void recall(const v1::Campaign& stored);
  /// Adds one run to the campaign. False if there is none to add.
  bool advance(const std::vector<v1::Run>& runs, double left_s);

 private:
  struct Candidate {
    PointRequest request;  // At the size that is asked about
    v1::Settings in_force;
    std::map<std::uint32_t, Demand> demands;  // At the sizes that can be run
  };

  [[nodiscard]] v1::Advice& advice() { return *campaign_.record.mutable_advice(); }
  [[nodiscard]] ResolvedCampaign resolve_at(PointRequest request, std::uint32_t size) const;
  [[nodiscard]] std::map<std::uint32_t, Demand> demands_of(const PointRequest& request,
                                                           const std::vector<std::uint32_t>& sizes) const;
  [[nodiscard]] std::string why_not(const v1::Point& point) const;
  void enter(v1::Advice::Cure cure, const PointRequest& request);
  void enter(const Combination& parts);
  v1::Point& add_point(const std::string& cure, std::uint32_t size, double timeout_s);

  Question question_;
  Resolve resolve_;
  v1::Point today_;
  std::map<std::string, Candidate> candidates_;
  ResolvedCampaign campaign_;
};

}  // namespace discobench
