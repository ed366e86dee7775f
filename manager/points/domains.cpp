#include "manager/points/domains.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/error.hpp"
#include "manager/plan/ports.hpp"
#include "manager/points/notes.hpp"
#include "manager/points/refusals.hpp"

namespace discobench {
namespace {

/// A robot that is switched off cannot be heard, and people give theirs low or round numbers.
constexpr std::uint32_t seldom_used_domain = 73;

class DomainChooser {
 public:
  DomainChooser(Layout lowest, std::vector<std::uint32_t> allowed, std::uint32_t ports_probed,
                const DomainChoice& choice)
      : lowest_(std::move(lowest)),
        allowed_(std::move(allowed)),
        ports_probed_(ports_probed),
        choice_(choice) {}

  [[nodiscard]] const Layout& lowest() const { return lowest_; }

  [[nodiscard]] Layout given(std::uint32_t domain, const std::string& hint_if_in_use) const {
    if (!std::ranges::binary_search(allowed_, domain)) {
      throw BadKey("domain", fmt::format("the governance file does not cover domain {}", domain),
                   fmt::format("use one that it does, such as {}, or widen its <domains>", allowed_.front()));
    }
    const std::optional<Layout> layout = lowest_.moved_to(domain, allowed_);
    if (!layout) {
      const auto last = std::ranges::find_if(allowed_.rbegin(), allowed_.rend(), [&](std::uint32_t one) {
        return lowest_.moved_to(one, allowed_).has_value();
      });
      throw BadKey(
          "domain",
          fmt::format("in domain {}, this point's ports do not fit below the hosts' ephemeral ones", domain),
          fmt::format("use {} to {}", allowed_.front(), *last));
    }
    if (const std::string use = use_of(*layout); !use.empty()) {
      throw BadKey("domain", use, hint_if_in_use);
    }
    return *layout;
  }

  [[nodiscard]] Layout quiet() const {
    std::vector<std::uint32_t> candidates = allowed_;
    std::erase(candidates, 0);
    std::ranges::rotate(candidates, std::ranges::lower_bound(candidates, seldom_used_domain));
    std::string first_use;
    for (const std::uint32_t domain : candidates) {
      if (const std::optional<Layout> layout = lowest_.moved_to(domain, allowed_)) {
        const std::string use = use_of(*layout);
        if (use.empty()) {
          return *layout;
        }
        first_use = first_use.empty() ? use : first_use;
      }
    }
    if (first_use.empty()) {
      throw BadKey(
          "domain",
          "a real lab runs in domain 0 only if it is told to, and this point's governance file or ports "
          "allow no other",
          "give `domain: 0`, which is taken if it is heard to be quiet");
    }
    throw failure("no domain that this point can use is quiet: " + first_use,
                  "stop those programs, or give the lab a network of its own");
  }

 private:
  /// Empty if it meets nobody.
  [[nodiscard]] std::string use_of(const Layout& layout) const {
    for (const std::uint32_t domain : layout.domains_touched(ports_probed_)) {
      if (const auto found = choice_.occupied.find(domain); found != choice_.occupied.end()) {
        return fmt::format(
            "domain {}{} is in use: {}", domain,
            std::ranges::count(layout.domain_ids, domain) > 0 ? "" : ", whose ports it needs too,",
            found->second);
      }
    }
    return {};
  }

  Layout lowest_;
  std::vector<std::uint32_t> allowed_;
  std::uint32_t ports_probed_;
  const DomainChoice& choice_;
};

/// To how many places of each host the participants announce, if they choose their own ids.
std::uint32_t ports_probed_by(const v1::Settings& settings, const PointSetup& setup) {
  std::uint32_t ports = 0;
  for (const GroupSetup& group : setup.groups) {
    ports = std::max(ports, group.resolved->resolution.ports_probed());
  }
  return settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO ? ports : 0;
}

}  // namespace

std::set<std::uint32_t> choose_domain(v1::Point& point, const PointSetup& setup,
                                      std::span<const v1::Host> hosts, const DomainChoice& choice) {
  v1::Settings& settings = *point.mutable_settings();
  const std::uint32_t stated = settings.domain();
  settings.clear_domain();  // What does not fit in the lowest domain is no fault of the domain's
  const std::uint32_t ports_probed = ports_probed_by(settings, setup);
  const std::vector<std::uint32_t> allowed = setup.security->domains();
  const DomainChooser chooser(lay_out_ports(settings, hosts, allowed), allowed, ports_probed, choice);
  Layout layout = chooser.lowest();
  if (const auto kept = choice.kept.find(point.id()); kept != choice.kept.end()) {
    layout = chooser.given(setup.domain_origin ? stated : kept->second,
                           "the campaign began in it: stop those programs, or start again in a new folder");
  } else if (setup.domain_origin) {
    layout = chooser.given(stated, "leave the key out, and a quiet domain is taken");
  } else if (choice.is_shared) {
    layout = chooser.quiet();
  }
  settings.set_domain(layout.domain_ids.front());
  note_domain(point, setup);
  return layout.domains_touched(ports_probed);
}

void choose_domains(ResolvedCampaign& campaign, const DomainChoice& choice) {
  const std::vector<v1::Host> hosts(campaign.record.hosts().begin(), campaign.record.hosts().end());
  campaign.domains.clear();
  for (v1::Point& point : *campaign.record.mutable_points()) {
    const PointSetup& setup = campaign.setup(point.id());
    try {
      if (point.skipped().empty()) {
        campaign.domains.merge(choose_domain(point, setup, hosts, choice));
      }
    } catch (const BadKey& error) {
      throw planners_refusal("domain-unusable", setup.domain_origin.value_or(Origin{campaign.file}), error);
    }
  }
}

}  // namespace discobench
