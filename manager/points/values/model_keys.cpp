#include "manager/points/values/model_keys.hpp"

namespace discobench {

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
  if (settings.link_rate() == 0 && !settings.has_multicast_rate()) {
    settings.clear_medium();
  }
}

}  // namespace discobench
