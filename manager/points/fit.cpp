#include "manager/points/fit.hpp"

#include <algorithm>

#include "common/schema/notice.hpp"
#include "manager/plan/limits.hpp"
#include "manager/points/points.hpp"
#include "manager/points/refusals.hpp"
#include "monitor/results/series.hpp"

namespace discobench {

void check_fit(ResolvedCampaign& campaign) {
  const std::vector<v1::Host> hosts(campaign.record.hosts().begin(), campaign.record.hosts().end());
  for (const Series& series : series_of(campaign.record)) {
    for (const v1::Point* point : series.points) {
      const PointSetup& setup = campaign.setup(point->id());
      try {
        if (point->skipped().empty()) {
          check_limits(point->settings(), setup.footprint, hosts);
        }
      } catch (const Error& error) {
        if (!campaign.record.has_search() || point == series.points.front()) {
          throw planners_refusal("past-resources", setup.size_origin, error);
        }
        skip(*campaign.record.mutable_points(static_cast<int>(point->id()) - 1), notice("past-the-lab"));
      }
    }
  }
}

void check_largest(const std::vector<PointRequest>& requests, const std::vector<v1::Host>& hosts,
                   const Resolver& resolver, bool carries_frames) {
  constexpr std::size_t short_sweep = 1500;
  if (requests.size() <= short_sweep || requests.front().goals->search) {
    return;
  }
  const auto size = [](const PointRequest& request) {
    const v1::Settings& settings = request.settings;
    return std::tuple(settings.robots(), settings.participants(), settings.sample_size(),
                      settings.late_joiners());
  };
  PointRequest request = *std::ranges::max_element(requests, {}, size);
  request.settings.clear_steps();  // Alone, it would be refused for a target that other points have
  request.settings.clear_probe_interval();
  ResolvedCampaign largest = resolve_campaign({request}, hosts, resolver, carries_frames);
  check_fit(largest);
}

bool is_quick_to_plan(const ResolvedCampaign& campaign) {
  constexpr std::uint64_t endpoints_in_moments = 2'500'000;
  // A node of ROS 2 has this many endpoints of its own, and a few for its topics.
  constexpr std::uint64_t endpoints_of_a_node = 20;
  std::uint64_t endpoints = 0;
  for (const v1::Point& point : campaign.record.points()) {
    const v1::Settings& settings = point.settings();
    endpoints += endpoints_of_a_node * participants_in_groups(settings);
    endpoints += settings.has_topology() ? endpoints_of_a_node * settings.participants()
                                         : endpoints_in_largest_domain(settings) * settings.domains();
  }
  return endpoints <= endpoints_in_moments;
}

}  // namespace discobench
