#include "manager/points/domains.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/error.hpp"
#include "manager/plan/ports.hpp"

namespace discobench {
namespace {

/// A robot that is switched off cannot be heard, and people give theirs low or round numbers.
constexpr std::uint32_t seldom_used_domain = 73;

class DomainChooser {
 public:
  DomainChooser(v1::Settings settings, std::span<const v1::Host> hosts,
                const std::vector<std::uint32_t>& allowed, std::uint32_t ports_probed,
                const DomainChoice& choice)
      : settings_(std::move(settings)),
        hosts_(hosts),
        allowed_(allowed),
        ports_probed_(ports_probed),
        choice_(choice) {
    // What does not fit in the lowest domain is no fault of the domain's.
    settings_.clear_domain();
    lowest_ = lay_out_ports(settings_, hosts_, allowed_);
  }

  [[nodiscard]] const Layout& lowest() const { return lowest_; }

  Layout given(std::uint32_t domain, const std::string& hint_if_in_use) {
    if (!std::ranges::binary_search(allowed_, domain)) {
      throw BadKey("domain", fmt::format("the governance file does not cover domain {}", domain),
                   fmt::format("use one that it does, such as {}, or widen its <domains>", allowed_.front()));
    }
    const std::optional<Layout> layout = fitting(domain);
    if (!layout) {
      const auto last = std::ranges::find_if(allowed_.rbegin(), allowed_.rend(),
                                             [&](std::uint32_t one) { return fitting(one).has_value(); });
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

  Layout quiet() {
    std::vector<std::uint32_t> candidates = allowed_;
    std::erase(candidates, 0);
    std::ranges::rotate(candidates, std::ranges::lower_bound(candidates, seldom_used_domain));
    std::string first_use;
    for (const std::uint32_t domain : candidates) {
      if (const std::optional<Layout> layout = fitting(domain)) {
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
  /// A higher domain gets no other spacing of its ports than the lowest needs: an app knows only the
  /// standard's.
  std::optional<Layout> fitting(std::uint32_t domain) {
    settings_.set_domain(domain);
    try {
      const Layout layout = lay_out_ports(settings_, hosts_, allowed_);
      return layout.port_gain == lowest_.port_gain ? std::optional(layout) : std::nullopt;
    } catch (const BadKey&) {
      return std::nullopt;
    }
  }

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

  v1::Settings settings_;
  std::span<const v1::Host> hosts_;
  const std::vector<std::uint32_t>& allowed_;
  std::uint32_t ports_probed_;
  const DomainChoice& choice_;
  Layout lowest_;
};

}  // namespace

std::set<std::uint32_t> choose_domain(v1::Point& point, std::span<const v1::Host> hosts,
                                      const std::vector<std::uint32_t>& allowed, std::uint32_t ports_probed,
                                      const DomainChoice& choice) {
  v1::Settings& settings = *point.mutable_settings();
  DomainChooser chooser(settings, hosts, allowed, ports_probed, choice);
  Layout layout = chooser.lowest();
  if (const auto kept = choice.kept.find(point.id()); kept != choice.kept.end()) {
    layout = chooser.given(settings.has_domain() ? settings.domain() : kept->second,
                           "the campaign began in it: stop those programs, or start again in a new folder");
  } else if (settings.has_domain()) {
    layout = chooser.given(settings.domain(), "leave the key out, and a quiet domain is taken");
  } else if (choice.is_shared) {
    layout = chooser.quiet();
  }
  settings.set_domain(layout.domain_ids.front());
  return layout.domains_touched(ports_probed);
}

}  // namespace discobench
