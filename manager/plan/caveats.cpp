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
    return std::pair(!rtps::is_of_every_node(cut.first), cut.second);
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

/// Whether the site lacks a route to the robots' other computers, or a way to find them.
bool hides_computers(const v1::Settings& settings) {
  return has_computers(settings) && !has_servers(settings) &&
         settings.discovery() != v1::DISCOVERY_DOMAIN_PER_ROBOT &&
         (needs_multicast(settings) || !any_stated(settings, &v1::Settings::routed));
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
    const std::string why = hides_computers(settings)
                                ? ". A robot's other computers meet the site only with `routed: true` and a "
                                  "`discovery` without multicast"
                                : "";
    found.push_back(notice("matches-cut", plan.matches_unreachable(), describe_cuts(plan) + why));
  }
  if (const std::optional<BrokenPath> path = find_broken_path(plan, settings, hosts)) {
    found.push_back(with_remedy(path->stalls ? notice("stall-expected", spelling(path->cause), path->evidence)
                                             : notice("no-path-for-data", path->evidence),
                                path->remedy));
  }
  if (const std::optional<Overload> load = worst_overload(plan, settings)) {
    const std::string& host = hosts[load->host].name();
    const std::string link = load->is_wifi     ? "the Wi-Fi of " + host + ", counting each hop"
                             : load->is_shared ? "the medium of " + host
                                               : "the link of " + host;
    found.push_back(with_remedy(
        notice("data-past-link", load->megabits, link, load->link_megabits),
        {{"lower the topology's rates or sizes"}, cures::faster_links(settings, load->megabits)}));
  }
  return found;
}

}  // namespace discobench
