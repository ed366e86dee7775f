#include "manager/points/requests.hpp"

#include <algorithm>

#include "manager/campaign/campaign.hpp"
#include "manager/points/refusals.hpp"
#include "manager/points/values/defaults.hpp"
#include "manager/points/values/exchange.hpp"
#include "manager/points/values/fleet.hpp"
#include "manager/points/values/hosts.hpp"
#include "manager/points/values/model_keys.hpp"

namespace discobench {
namespace {

/// A sweep of a group's size may begin at 0, where none of its other keys applies.
void empty_idle_groups(v1::Settings& settings) {
  for (v1::Settings& group : *settings.mutable_groups()) {
    if (group.participants() == 0 && !counts_robots(group)) {
      const std::string name = group.name();
      group.Clear();
      group.set_name(name);
      group.set_participants(0);
    }
  }
}

void complete_times(PointRequest& request) {
  v1::Settings& settings = request.settings;
  if (is_exchange(settings.test())) {
    complete_exchange_times(request);
  } else if (request.goals->search && !request.origins.contains("timeout")) {
    settings.set_timeout(std::min(2 * budget_as_timeout_s(*request.goals->search, settings),
                                  rules_of(find_key("timeout")).max()));
  }
}

}  // namespace

std::vector<PointRequest> expand_campaign(const std::string& text, const std::filesystem::path& file,
                                          const std::vector<std::string>& sets, bool carries_frames) {
  return complete_requests(read_campaign(text, file, sets), carries_frames);
}

std::vector<PointRequest> complete_requests(std::vector<PointRequest> requests, bool carries_frames) {
  for (Fleets fleets; PointRequest & request : requests) {
    empty_idle_groups(request.settings);
    place_robots(request.settings);
    complete_times(request);
    check_as_asked(request, carries_frames);
    complete_model(request);  // It drops keys that the table looks at
    fleets.count_computers(request);
  }
  return requests;
}

}  // namespace discobench
