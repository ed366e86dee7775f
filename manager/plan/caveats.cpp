#include "manager/plan/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/rtps/ros.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "manager/plan/cures.hpp"
#include "manager/plan/data.hpp"
#include "manager/plan/paths.hpp"
#include "manager/plan/reach.hpp"

namespace discobench {
namespace {

/// The user's own first, and then by what they lose.
std::string describe_cuts(const Plan& plan) {
  constexpr std::size_t most_named = 4;
  std::map<std::string_view, std::uint64_t> by_name;
  for (const auto& [topic, matches] : plan.unreachable) {
    by_name[rtps::ros_name_of(topic)] += matches;
  }
  std::vector<std::pair<std::string_view, std::uint64_t>> cuts(by_name.begin(), by_name.end());
  std::ranges::stable_sort(cuts, std::greater(), [](const auto& cut) {
    return std::pair(
        cut.first != rtps::graph_topic && cut.first != rtps::ros_name_of(rtps::parameter_events_topic),
        cut.second);
  });
  std::vector<std::string> words;
  for (const auto& [topic, matches] : std::span(cuts).first(std::min(most_named, cuts.size()))) {
    words.push_back(fmt::format("{} on {}", matches, topic));
  }
  return join(words, ", ") + (cuts.size() > most_named
                                  ? fmt::format(", and more on {} that `export --per topic` lists",
                                                count_of(cuts.size() - most_named, "topic"))
                                  : "");
}

}  // namespace

bool may_have_caveats(const v1::Settings& settings) {
  return may_cut_matches(settings) || has_own_wiring(settings) ||
         any_stated(settings, &v1::Settings::keeps_to_loopback) ||
         (has_links(settings) && any_stated(settings, &v1::Settings::data));
}

Notices caveats_of(const Plan& plan, const v1::Settings& settings, std::span<const v1::Host> hosts) {
  Notices found;
  if (!plan.unreachable.empty()) {
    found.push_back(notice("matches-cut", plan.matches_unreachable(), describe_cuts(plan)));
  }
  if (const std::optional<BrokenPath> path = find_broken_path(plan, settings, hosts)) {
    found.push_back(with_remedy(path->stalls ? notice("stall-expected", spelling(path->cause), path->evidence)
                                             : notice("no-path-for-data", path->evidence),
                                path->remedy));
  }
  if (const std::optional<Overload> load = worst_overload(plan, settings)) {
    found.push_back(
        with_remedy(notice("data-past-link", load->megabits,
                           (load->is_shared ? "the medium of " : "the link of ") + hosts[load->host].name(),
                           load->link_megabits),
                    {{"lower the topology's rates or sizes"}, cures::faster_links(settings)}));
  }
  return found;
}

}  // namespace discobench
