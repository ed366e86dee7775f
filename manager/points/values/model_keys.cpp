#include "manager/points/values/model_keys.hpp"

#include "manager/points/values/wifi.hpp"

namespace discobench {
namespace {

/// `own` are the campaign's keys, or a group's alone.
void complete_radio(const PointRequest& point, v1::Settings& own, const std::string& group) {
  if (!own.has_wifi()) {
    return;
  }
  if (!point.origins.contains(in_group(group, "link_rate"))) {
    own.set_link_rate(usual_radio_rate(own.wifi()));
  }
  if (!own.has_multicast_rate()) {
    own.set_multicast_rate(usual_basic_rate);
  }
  own.clear_medium();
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
  v1::Settings& settings = point.settings;
  for (const Field* key : model_keys()) {
    if (model_key(point, rules_of(key).models()) == nullptr) {
      assign(settings, key, {});
    }
  }
  if (is_modelled(settings) && !point.origins.contains("slowdown")) {
    settings.set_slowdown(0);
  }
  complete_radio(point, settings, "");
  for (v1::Settings& group : *settings.mutable_groups()) {
    complete_radio(point, group, group.name());
  }
  if (!settings.has_wifi() && std::ranges::none_of(settings.groups(), &v1::Settings::has_wifi)) {
    settings.clear_access_point_queue();
    settings.clear_multicast_to_unicast();
  }
  if (settings.link_rate() == 0 && !settings.has_multicast_rate()) {
    settings.clear_medium();
  }
}

}  // namespace discobench
