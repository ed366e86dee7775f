#include "manager/plan/cures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/plan/network.hpp"
#include "proto/participant.hpp"

namespace discobench::cures {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

/// To one significant digit, and at most what the key allows.
double round_up(double value, const char* key) {
  const double unit = std::pow(10, std::floor(std::log10(value)));
  return std::min(unit * std::ceil((value / unit) - 1e-9), rules_of(find_key(key)).max());
}

std::string seconds_text(double seconds) {
  return format_number(seconds) + "s";
}

Cure set(const std::string& key, const std::string& value) {
  return {.keys = {{key, value}}};
}

/// For the campaign, and for each group that has a value of its own.
Cure set_for_all(const v1::Settings& settings, const std::string& key, const std::string& value) {
  Cure cure = set(key, value);
  for (const v1::Settings& group : settings.groups()) {
    if (value_of(group, find_key(key)) != Value{}) {
      cure.keys.emplace_back(in_group(group.name(), key), value);
    }
  }
  return cure;
}

/// An app has its own settings, and a latency or throughput test has no keys for discovery.
bool can_tune_discovery(const v1::Settings& settings) {
  return !is_exchange(settings.test()) && !has_any_app(settings);
}

template <typename Condition>
bool all_libraries(const v1::Settings& settings, const v1::Host& host, Condition condition) {
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const auto library = host.testapps().find(settings_of_group(settings, group).middleware());
    if (library == host.testapps().end() || !condition(library->second)) {
      return false;
    }
  }
  return true;
}

bool is_dds(const v1::Description& library) {
  return library.protocol().empty();
}

Cure discovery_by(const v1::Settings& settings, const v1::Host& host, v1::Discovery mode) {
  const auto has_it = [&](const v1::Description& one) {
    return std::ranges::count(one.discoveries(), mode) > 0;
  };
  return can_tune_discovery(settings) && needs_multicast(settings) &&
                 settings.discovery() != v1::DISCOVERY_DOMAIN_PER_ROBOT &&
                 all_libraries(settings, host, has_it)
             ? set_for_all(settings, "discovery", spelling(mode))
             : Cure();
}

std::string step_text(const v1::Step& step) {
  if (step.action() == v1::STEP_ACTION_WAIT) {
    return fmt::format("{{wait: {}{}}}", seconds_text(step.for_s()),
                       step.times() > 1 ? fmt::format(", times: {}", step.times()) : "");
  }
  const std::string target = target_of(step);
  const bool plain = std::ranges::all_of(target, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("._-%").find(static_cast<char>(c)) != std::string_view::npos;
  });
  return fmt::format("{{{}: {}{}{}}}", spelling(step.action()),
                     plain ? target : "'" + replace_all(target, "'", "''") + "'",
                     step.has_for_s() ? ", for: " + seconds_text(step.for_s()) : "",
                     step.times() > 1 ? fmt::format(", times: {}", step.times()) : "");
}

template <typename Steps>
std::string steps_text(const Steps& steps) {
  std::vector<std::string> texts;
  std::ranges::transform(steps, std::back_inserter(texts), step_text);
  return "[" + join(texts, ", ") + "]";
}

}  // namespace

Cure longer_timeout(const v1::Settings& settings, double real_s_left) {
  // A pace seldom holds to the end, and time that is not needed costs nothing.
  constexpr double margin = 4;
  const double least_own_s = 60 * std::max(1.0, settings.link_delay());
  const double needed_s = settings.timeout() + real_s_left;
  const double seconds = round_up(
      std::max(margin * needed_s, least_own_s * settings.timeout() / own_timeout(settings).seconds()),
      "timeout");
  return seconds > settings.timeout() ? set("timeout", seconds_text(seconds)) : Cure();
}

Cure longer_timeout(const v1::Settings& settings, ModelledTime left) {
  return longer_timeout(settings, slowdown_of(settings).real_seconds(left).count());
}

Cure slower_clock(const v1::Settings& settings) {
  v1::Settings slower = settings;
  slower.set_slowdown(round_up(4 * slowdown_of(settings).factor(), "slowdown"));
  // Only the local lab can slow TCP's timers down, and this does not know the lab unless the point has links.
  const bool needs_real_clock =
      has_links(settings) ? outlasts_tcp_timers(slower, true) : network_of(slower).tcp_slowdown() > 0;
  if (is_exchange(settings.test()) || is_modelled(settings) || needs_real_clock ||
      slower.slowdown() <= slowdown_of(settings).factor()) {
    return {};
  }
  return set("slowdown", format_number(slower.slowdown()))
      .with(longer_timeout(slower, 3 * settings.timeout()));
}

Cure real_clock(const v1::Settings& settings) {
  return is_slowed(settings) ? set("slowdown", "1") : Cure();
}

Cure lease_of(const v1::Settings& settings, double seconds) {
  // A shorter one would run out whenever a machine is busy.
  constexpr double shortest_s = 0.5;
  if (!can_tune_discovery(settings) || seconds < shortest_s || seconds > rules_of(find_key("lease")).max()) {
    return {};
  }
  const double period_s = std::min(
      {settings.announcement_period(), seconds / 4, rules_of(find_key("announcement_period")).max()});
  return set_for_all(settings, "lease", seconds_text(seconds))
      .with(set_for_all(settings, "announcement_period", seconds_text(period_s)));
}

Cure frequent_announcements(const v1::Settings& settings) {
  constexpr double period_s = 0.5;
  // Over TCP, the key is about keep-alives.
  if (!can_tune_discovery(settings) || is_tcp(settings.transport())) {
    return {};
  }
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    if (settings_of_group(settings, group).announcement_period() <= period_s) {
      return {};
    }
  }
  return set_for_all(settings, "announcement_period", seconds_text(period_s));
}

Cure longer_idle(const v1::Settings& settings) {
  const double seconds = std::max({1.0, 2 * settings.idle(), 4 * settings.probe_interval()});
  return set("idle", seconds_text(round_up(seconds, "idle")));
}

Cure longer_exchange(const v1::Settings& settings) {
  const double planned_s = settings.warmup() + 1 + (2 * settings.burst_interval());
  return settings.duration() >= 1
             ? Cure()
             : set("duration", "1s")
                   .with(settings.timeout() < 2 * planned_s ? longer_timeout(settings, planned_s) : Cure());
}

Cure longer_quiet_time(const v1::Settings& settings) {
  const double seconds = round_up(5 * settings.quiet_time(), "quiet_time");
  return set("quiet_time", seconds_text(seconds)).with(longer_timeout(settings, ModelledTime(seconds)));
}

Cure unicast_discovery(const v1::Settings& settings, const v1::Host& host) {
  // With their own choice of ids, the libraries announce to only a few ports of each host.
  return all_libraries(settings, host, is_dds)
             ? discovery_by(settings, host, v1::DISCOVERY_UNICAST).with(assigned_ids(settings))
             : Cure();
}

Remedy without_multicast(const v1::Settings& settings, const v1::Host& host) {
  // A step could hit the server, the wire does not show what it owes, and not every release has a secure one.
  const bool takes_server = settings.steps().empty() && !is_by_wire(settings) && !settings.has_identity();
  return {unicast_discovery(settings, host), discovery_by(settings, host, v1::DISCOVERY_ROUTER_PER_HOST),
          takes_server ? discovery_by(settings, host, v1::DISCOVERY_SERVER) : Cure()};
}

Cure over_udp4(const v1::Settings& settings) {
  return set_for_all(settings, "transport", spelling(v1::TRANSPORT_UDP4));
}

Cure assigned_ids(const v1::Settings& settings) {
  return can_tune_discovery(settings) && settings.participant_ids() == v1::PARTICIPANT_IDS_AUTO
             ? set("participant_ids", spelling(v1::PARTICIPANT_IDS_ASSIGNED))
             : Cure();
}

Cure on_one_host(const v1::Settings& settings) {
  if (all_hosts(settings) > settings.hosts() || !settings.steps().empty()) {
    return {};
  }
  const bool by_robots = settings.placement() == v1::PLACEMENT_ROBOT_PER_HOST;
  return set("hosts", "1").with(by_robots ? set("placement", spelling(v1::PLACEMENT_SPREAD)) : Cure());
}

Cure for_group(const v1::Settings& settings, std::uint32_t group, const std::string& key,
               const std::string& value) {
  return group == 0 ? set_for_all(settings, key, value)
                    : set(in_group(group_name(settings, group), key), value);
}

Cure without_nat(const v1::Settings& settings) {
  Cure cure = set_for_all(settings, "nat", "false");
  cure.keys.erase(cure.keys.begin(), cure.keys.begin() + (settings.nat() ? 0 : 1));
  return cure;
}

Cure no_loss(const v1::Settings& settings) {
  return settings.loss() > 0 ? set("loss", "0%") : Cure();
}

Cure no_multicast_loss(const v1::Settings& settings) {
  return worst_multicast_loss(settings) > 0 ? set_for_all(settings, "multicast_loss", "0%") : Cure();
}

Cure faster_links(const v1::Settings& settings, double needed_megabits) {
  const double with_room = 2 * needed_megabits;
  constexpr double least_megabits = 100;
  std::vector<std::pair<std::string, double>> rates;
  double fastest = 0;
  Cure cure;
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Settings& own = group == 0 ? settings : settings.groups(static_cast<int>(group) - 1);
    if (own.has_wifi()) {
      const auto key = [&](const char* name) { return in_group(group == 0 ? "" : own.name(), name); };
      if (payload_megabits(v1::WIFI_AC, 866.7) < with_room) {
        return {};
      }
      if (own.link_rate() < 866) {
        cure.keys.insert(cure.keys.end(), own.wifi() == v1::WIFI_AC ? 0 : 1, {key("wifi"), "ac"});
        cure.keys.emplace_back(key("link_rate"), "866.7Mbit");
      }
      if (own.has_access_point_queue() && own.access_point_queue() < 8192) {
        cure.keys.emplace_back(key("access_point_queue"), "8192");
      }
      if (own.multicast_rate() < 54) {
        cure.keys.emplace_back(key("multicast_rate"), "54Mbit");
      }
      continue;
    }
    for (const auto& [key, rate] :
         {std::pair{"link_rate", own.link_rate()}, {"multicast_rate", own.multicast_rate()}}) {
      if (rate > 0) {
        rates.emplace_back(in_group(group == 0 ? "" : own.name(), key), rate);
        fastest = std::max(fastest, rate);
      }
    }
  }
  const double megabits = round_up(std::max({least_megabits, 10 * fastest, with_room}), "link_rate");
  for (const auto& [key, rate] : rates) {
    if (rate < megabits) {
      cure.keys.emplace_back(key, format_number(megabits) + "Mbit");
    }
  }
  return cure;
}

Cure receive_buffer_of(const v1::Settings& settings, std::uint64_t bytes) {
  return set_for_all(settings, "receive_buffer",
                     bytes % mebibyte == 0 ? fmt::format("{}MiB", bytes / mebibyte) : std::to_string(bytes));
}

Cure larger_receive_buffer(const v1::Settings& settings, const v1::HostResult& host,
                           std::uint64_t limit_bytes) {
  constexpr std::uint64_t factor = 4;
  const std::uint64_t enough = factor * host.receive_buffer_granted_bytes();
  std::uint64_t bytes = std::max({4 * mebibyte, enough, host.receive_buffer_asked_bytes()});
  bytes = std::min((bytes + mebibyte - 1) / mebibyte, std::uint64_t{1023}) * mebibyte;
  // A key alone is the easier cure.
  const bool within_limit = limit_bytes >= std::min(bytes, 2 * enough);
  bytes = within_limit ? std::min(bytes, limit_bytes) : bytes;
  if (has_any_app(settings)) {
    return {fmt::format("give the programs receive buffers of {} bytes{}", bytes,
                        within_limit ? "" : ", and raise net.core.rmem_max to that")};
  }
  Cure cure = receive_buffer_of(settings, bytes);
  cure.action = within_limit ? "" : fmt::format("raise net.core.rmem_max to {}", bytes);
  return cure;
}

Cure common_key_agreement(const v1::Settings& settings, const v1::Host& host) {
  for (const v1::KeyAgreement agreement : {v1::KEY_AGREEMENT_ECDH, v1::KEY_AGREEMENT_DH}) {
    if (all_libraries(settings, host, [&](const v1::Description& library) {
          return std::ranges::count(library.key_agreements(), agreement) > 0;
        })) {
      return set_for_all(settings, "key_agreement", spelling(agreement));
    }
  }
  return {};
}

Cure one_middleware(const v1::Settings& settings) {
  Cure cure;
  for (std::uint32_t group = 1; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    if (own.middleware() == settings.middleware()) {
      continue;
    }
    if (has_any_app(settings) || own.transport() != settings.transport()) {
      return {};
    }
    const std::string name = group_name(settings, group);
    cure.keys.emplace_back(in_group(name, "middleware"), settings.middleware());
    if (!is_built_in_qos(own)) {
      cure.keys.emplace_back(in_group(name, "qos"), settings.qos());
    }
  }
  return cure;
}

Cure one_qos(const v1::Settings& settings) {
  Cure cure;
  for (std::uint32_t group = 1; group < group_count(settings); ++group) {
    const v1::Settings own = settings_of_group(settings, group);
    if (own.qos() == settings.qos()) {
      continue;
    }
    if (has_any_app(settings) || (own.middleware() != settings.middleware() && !is_built_in_qos(settings))) {
      return {};
    }
    cure.keys.emplace_back(in_group(group_name(settings, group), "qos"), settings.qos());
  }
  return cure;
}

Cure one_more_server(const v1::Settings& settings) {
  return settings.discovery() == v1::DISCOVERY_SERVER && !settings.server_on_each_host()
             ? set("servers", std::to_string(settings.servers() + 1))
             : Cure();
}

Cure other_steps(const v1::Settings& settings, std::span<const v1::Step> steps) {
  const std::string text = steps_text(steps);
  return text == steps_text(settings.steps()) ? Cure() : set("scenarios." + settings.scenario(), text);
}

}  // namespace discobench::cures
