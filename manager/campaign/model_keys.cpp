#include "manager/campaign/campaign.hpp"

#include <fmt/format.h>

#include "common/units.hpp"

namespace discobench {
namespace {

void complete_cpus(PointRequest& point) {
  v1::Settings& settings = point.settings;
  const bool automatic = settings.has_slowdown() && settings.slowdown() == 0;
  refuse_if(automatic && !is_modelled(settings), point, "slowdown",
            "`auto` needs `host_cores`: without stated CPUs, the times depend on the factor",
            "add `host_cores`, or give a number");
  refuse_if(settings.has_core_speed() && !is_modelled(settings), point, "core_speed",
            "this applies only to modelled cores", "add `host_cores`");
  if (is_modelled(settings) && !point.origins.contains("slowdown")) {
    settings.set_slowdown(0);
  }
  refuse_if(settings.slowdown() > 0 && settings.slowdown() < settings.core_speed(), point, "slowdown",
            fmt::format("no core of this machine can act as one of `core_speed` {} at a factor of {}",
                        format_number(settings.core_speed()), format_number(settings.slowdown())),
            "raise it, or use `auto`");
}

void complete_links(PointRequest& point) {
  v1::Settings& settings = point.settings;
  refuse_if(settings.link_jitter() > settings.link_delay(), point, "link_jitter",
            "it is more than `link_delay`, so frames would arrive before they are sent",
            "give a `link_delay` that is at least as long");
  refuse_if(settings.link_rate() > 0 && settings.multicast_rate() > settings.link_rate(), point,
            "multicast_rate", "it is more than `link_rate`", "lower it, or leave it out");
  if (settings.link_rate() == 0 && !settings.has_multicast_rate()) {
    refuse_if(settings.medium() == v1::MEDIUM_SHARED && !point.origins.contains("link_rate"), point, "medium",
              "there is no rate to share", "add `link_rate`");
    settings.clear_medium();
  }
}

void check_groups_models(const PointRequest& point) {
  for (std::uint32_t place = 1; place < group_count(point.settings); ++place) {
    const v1::Settings& group = point.settings.groups(static_cast<int>(place) - 1);
    refuse_if(group.has_host_cores() && !is_modelled(point.settings), point,
              in_group(group.name(), "host_cores"), "the cores of all hosts are modelled, or of none",
              "give the campaign `host_cores` too");
    for (const char* key : {"medium", "multicast_rate"}) {
      refuse_if(value_of(group, find_key(key)) != Value{} && !group.has_link_rate(), point,
                in_group(group.name(), key), "the group is on the campaign's network",
                "give it a `link_rate` of its own");
    }
    PointRequest whole = request_of_group(point, place);
    whole.origins.try_emplace("slowdown", point.origin("slowdown"));
    complete_cpus(whole);
    complete_links(whole);
  }
}

}  // namespace

const std::vector<const Field*>& model_keys() {
  static const std::vector<const Field*> keys = [] {
    std::vector<const Field*> all = fields_of(v1::Settings::descriptor());
    std::erase_if(all, [](const Field* key) { return rules_of(key).models() == v1::Key::NOTHING; });
    return all;
  }();
  return keys;
}

const Field* model_key(const PointRequest& point, v1::Key::Model part) {
  for (const Field* key : model_keys()) {
    if (rules_of(key).models() == part && point.origins.contains(key->name())) {
      return key;
    }
  }
  for (const auto& entry : point.origins) {
    const Field* key = entry.first.starts_with("groups.") ? find_key(entry.first) : nullptr;
    if (key != nullptr && rules_of(key).models() == part && value_of(point.settings, key) != Value{}) {
      return key;
    }
  }
  return nullptr;
}

void complete_model(PointRequest& point) {
  for (const Field* key : model_keys()) {
    if (model_key(point, rules_of(key).models()) == nullptr) {
      assign(point.settings, key, {});
    }
  }
  if (!point.origins.contains("core_speed") && !is_modelled(point.settings)) {
    point.settings.clear_core_speed();  // A group's key has kept the default
  }
  complete_cpus(point);
  complete_links(point);
  check_groups_models(point);
}

}  // namespace discobench
