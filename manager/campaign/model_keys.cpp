#include "manager/campaign/campaign.hpp"

#include <fmt/format.h>

#include "common/units.hpp"

namespace discobench {
namespace {

void refuse_if(bool condition, const PointRequest& point, const std::string& key, const std::string& cause,
               const std::string& hint) {
  if (condition) {
    throw bad_input(point.origin(key), key + ": " + cause, hint);
  }
}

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
  return nullptr;
}

void complete_model(PointRequest& point) {
  for (const Field* key : model_keys()) {
    if (model_key(point, rules_of(key).models()) == nullptr) {
      assign(point.settings, key, {});
    }
  }
  complete_cpus(point);
  complete_links(point);
}

}  // namespace discobench
