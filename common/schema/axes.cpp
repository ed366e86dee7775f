#include "common/schema/axes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/schema/keys.hpp"

namespace discobench {
namespace {

bool is_axis(const v1::Campaign& campaign, const Field* key) {
  return std::ranges::count(campaign.axes(), key->name()) > 0;
}

/// Splits the groups of points, which `group` numbers, by their values of the key. False if none splits.
bool split_by(const v1::Campaign& campaign, const Field* key, std::vector<std::size_t>& group) {
  std::set<std::size_t> before;
  std::map<std::pair<std::size_t, Value>, std::size_t> after;
  for (int point = 0; point < campaign.points_size(); ++point) {
    before.insert(group[point]);
    group[point] =
        after.try_emplace({group[point], own_value(campaign.points(point).settings(), key)}, after.size())
            .first->second;
  }
  return after.size() > before.size();
}

/// A point that models nothing has no value of a model's key. That does not set it apart from the key's
/// default.
Value value_or_default(const v1::Settings& settings, const Field* key) {
  const v1::Key& rules = rules_of(key);
  if (Value value = own_value(settings, key); value != Value{} || !key->group().empty() ||
                                              rules.models() == v1::Key::NOTHING || rules.preset().empty()) {
    return value;
  }
  v1::Settings defaults;
  set_key(defaults, key, rules.preset());
  return value_of(defaults, key);
}

void mark_slowdown_twins(v1::Campaign& campaign) {
  const std::vector<const Field*> keys = keys_in(campaign);
  std::map<std::vector<Value>, std::vector<v1::Point*>> twins;
  for (v1::Point& point : *campaign.mutable_points()) {
    if (!is_modelled(point.settings())) {
      continue;
    }
    std::vector<Value> rest;
    for (const Field* key : keys) {
      if (sets_systems_apart(key) && key->name() != "slowdown") {
        rest.push_back(value_of(point.settings(), key));
      }
    }
    twins[rest].push_back(&point);
  }
  for (const auto& [rest, points] : twins) {
    for (v1::Point* point : points) {
      point->set_differs_by_slowdown(points.size() > 1);
    }
  }
}

}  // namespace

bool is_size_key(const Field* key) {
  return key->name() == "participants" || key->name() == "robots" || key->name() == "sample_size";
}

bool sets_systems_apart(const Field* key) {
  return rules_of(key).scope() == v1::Key::AXIS || key->name() == "case";
}

Value own_value(const v1::Settings& settings, const Field* key) {
  const v1::Key& rules = rules_of(key);
  const Value leader = rules.follows().empty() ? Value{} : value_of(settings, sibling(key, rules.follows()));
  const bool follows = rules.follows_value().empty()
                           ? leader != Value{}
                           : key->group().empty() && leader == Value(rules.follows_value());
  return follows || (settings.server_on_each_host() && key->name() == "servers") ? Value{}
                                                                                 : value_of(settings, key);
}

void choose_axes(v1::Campaign& campaign, const std::vector<v1::Settings>& asked) {
  for (const Field* key : keys_in(campaign)) {
    // A case's name stands for all that is the same within the case.
    std::map<std::string, std::set<Value>> given;
    for (const v1::Settings& settings : asked) {
      given[key->name() == "case" || is_size_key(key) ? "" : settings.case_()].insert(
          value_of(settings, key));
    }
    if (std::ranges::none_of(given, [](const auto& one) { return one.second.size() > 1; })) {
      continue;
    }
    std::set<Value> in_force;
    for (const v1::Point& point : campaign.points()) {
      in_force.insert(value_or_default(point.settings(), key));
    }
    // Where a key does not apply, the one that it depends on tells the points apart.
    if (!rules_of(key).depends_on().empty()) {
      in_force.erase(Value{});
    }
    if (in_force.size() > 1) {
      campaign.add_axes(key->name());
    }
  }
  complete_axes(campaign);
  mark_slowdown_twins(campaign);
}

void complete_axes(v1::Campaign& campaign) {
  if (campaign.has_advice()) {
    return;  // Its cases have names, though it may work out a key for each size
  }
  const std::vector<const Field*> all = keys_in(campaign);
  std::vector<const Field*> keys = all;
  std::erase_if(keys, [](const Field* key) { return is_size_key(key) || !sets_systems_apart(key); });
  // The axes first, and last the keys that tend to differ only because others do.
  std::ranges::stable_sort(keys, {}, [&](const Field* key) {
    return std::pair(!is_axis(campaign, key),
                     (!rules_of(key).follows().empty() && rules_of(key).follows_value().empty()) ||
                         !rules_of(key).depends_on().empty());
  });
  std::vector<std::size_t> group(campaign.points_size());
  for (const Field* key : keys) {
    if (split_by(campaign, key, group) && !is_axis(campaign, key)) {
      campaign.add_axes(key->name());
    }
  }
  std::vector<std::string> axes;
  for (const Field* key : all) {
    if (is_axis(campaign, key)) {
      axes.push_back(key->name());
    }
  }
  campaign.mutable_axes()->Assign(axes.begin(), axes.end());
}

}  // namespace discobench
