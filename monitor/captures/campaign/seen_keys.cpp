#include "monitor/captures/campaign/seen_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/rtps/ros.hpp"
#include "common/schema/keys.hpp"
#include "common/schema/ros.hpp"
#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench::captures {
namespace {

class KeyFinder {
 public:
  KeyFinder(const Analysis& analysis, const Processes& processes)
      : analysis_(analysis), processes_(processes) {}

  SeenKeys find() {
    const std::string vendor =
        commonest("vendors", [](const Participant& one) { return vendor_name(one.vendor); });
    if (vendor == "Fast DDS" || vendor == "Cyclone DDS") {
      set("middleware", vendor == "Fast DDS" ? "fastdds" : "cyclonedds");
    } else {
      seen_.unseen.push_back(vendor + " has no test application, so the campaign runs on Fast DDS");
    }
    find_distro(vendor);
    find_discovery(vendor);
    find_timers(vendor);
    if (std::ranges::any_of(processes_, [&](const auto& entry) {
          const Participant& one = analysis_.capture.participants[entry.first];
          return one.encrypts || (one.announcement && one.announcement->secure);
        })) {
      seen_.unseen.emplace_back(
          "the system uses DDS Security, whose governance no capture shows: add `security`");
    }
    return std::move(seen_);
  }

 private:
  void set(const std::string& key, const std::string& value) { seen_.keys.emplace_back(key, value); }

  /// Of the values that are not empty.
  template <typename Value>
  std::string commonest(const std::string& what, Value value_of_one) {
    std::map<std::string, std::size_t> counts;
    for (const auto& entry : processes_) {
      ++counts[value_of_one(analysis_.capture.participants[entry.first])];
    }
    counts.erase("");
    if (counts.empty()) {
      return {};
    }
    const std::string& most =
        std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second)->first;
    if (counts.size() > 1) {
      seen_.unseen.push_back(
          fmt::format("the participants have different {}, and all get the commonest, {}", what, most));
    }
    return most;
  }

  [[nodiscard]] std::string distro_of(const Participant& one) const {
    const std::vector<const Endpoint*>& endpoints = processes_.at(one.place);
    const auto graph = std::ranges::find(
        endpoints, rtps::graph_topic, [](const Endpoint* endpoint) { return endpoint->announcement.topic; });
    if (graph == endpoints.end()) {
      return {};
    }
    if (vendor_name(one.vendor) == "Fast DDS" && one.announcement && one.announcement->release) {
      const std::string release =
          fmt::format("{}.{}", (*one.announcement->release)[0], (*one.announcement->release)[1]);
      const auto* const known =
          std::ranges::find(distros, release, [](const Distro& d) { return d.fastdds; });
      return known == distros.end() ? "Fast DDS " + release : spelling(known->distro);
    }
    return spelling((*graph)->announcement.has_type_hash ? v1::ROS_DISTRO_JAZZY : v1::ROS_DISTRO_HUMBLE);
  }

  void find_distro(const std::string& vendor) {
    const std::string distro =
        commonest("distros", [this](const Participant& one) { return distro_of(one); });
    if (distro.starts_with("Fast DDS")) {
      seen_.unseen.push_back("no distro that `ros_distro` knows has " + distro +
                             ", so the campaign runs this system's");
    } else if (distro.empty()) {
      seen_.unseen.emplace_back(
          "the capture is of no ROS 2 system, so the campaign runs this system's release of the library");
    } else {
      set("ros_distro", distro);
      if (distro != "kilted") {
        seen_.unseen.push_back(fmt::format(
            "the distro is taken to be {}, which looks on the wire like {}", distro,
            distro == "humble" ? "the ones before it" : (vendor == "Fast DDS" ? "iron" : "iron and kilted")));
      }
    }
  }

  void find_discovery(const std::string& vendor) {
    const Capture& capture = analysis_.capture;
    const auto role_of = [](const Participant& one) { return one.property("PARTICIPANT_TYPE"); };
    const std::string mode = commonest("ways to discover", [&](const Participant& one) {
      return one.relayed || role_of(one).ends_with("CLIENT") ? "server"
             : one.multicasts                                ? "multicast"
             : one.announced_ns                              ? "unicast"
                                                             : "";
    });
    if (mode.empty() || (mode == "server" && vendor != "Fast DDS")) {
      seen_.unseen.emplace_back(
          "the capture does not show how the participants find each other: check `discovery`");
      return;
    }
    set("discovery", mode);
    if (mode == "server") {
      set("servers", std::to_string(std::max<std::ptrdiff_t>(
                         1, std::ranges::count(capture.participants, true, &Participant::relays))));
      set("client", commonest("kinds of client", [&](const Participant& one) {
            return role_of(one) == "SUPER_CLIENT" ? "super" : "plain";
          }));
    }
    if (commonest("families of address", [](const Participant& one) {
          return !one.address ? ""
                              : (address_text(*one.address).find(':') == std::string::npos ? "IPv4" : "IPv6");
        }) == "IPv6") {
      set("transport", "udp6");
    }
  }

  /// The longest pause is the period, unless the capture ends in a longer one.
  [[nodiscard]] std::string period_of(const Participant& one) const {
    constexpr std::int64_t first_announcements_ns = second_ns / 5;
    const std::int64_t end_ns = std::min(one.end_ns(), analysis_.capture.span_ns);
    return one.longest_pause_ns > first_announcements_ns &&
                   end_ns - one.announced_ns.value_or(0) < one.longest_pause_ns + first_announcements_ns
               ? fmt::format("{:.2g}", to_seconds(one.longest_pause_ns))
               : "";
  }

  void find_timers(const std::string& vendor) {
    const std::string lease = commonest("leases", [](const Participant& one) {
      return one.announcement && std::isfinite(one.announcement->lease_s)
                 ? fmt::format("{:g}s", std::clamp(one.announcement->lease_s, 0.01, 864000.0))
                 : "";
    });
    if (lease.empty()) {
      seen_.unseen.emplace_back("the capture shows no lease that ends, so `lease` is the library's");
    } else {
      set("lease", lease);
    }
    const std::string period =
        commonest("periods", [this](const Participant& one) { return period_of(one); });
    // Cyclone DDS announces at least so often, and Fast DDS takes nothing as long as the lease.
    const double lease_s = lease.empty() ? infinity : parse_seconds(lease);
    const double longest =
        vendor == "Cyclone DDS" ? (lease_s < 10 ? 0.8 * lease_s : lease_s - 2) : 0.99 * lease_s;
    if (period.empty()) {
      seen_.unseen.emplace_back(
          "the capture is too short to show `announcement_period`, which is the library's");
    } else {
      set("announcement_period",
          fmt::format("{:g}s", std::floor(1e3 * std::min(parse_number(period), longest) + 1e-6) / 1e3));
    }
  }

  const Analysis& analysis_;
  const Processes& processes_;
  SeenKeys seen_;
};

}  // namespace

SeenKeys keys_seen(const Analysis& analysis, const Processes& processes) {
  return KeyFinder(analysis, processes).find();
}

}  // namespace discobench::captures
