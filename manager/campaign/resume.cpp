#include "manager/campaign/campaign.hpp"

#include <fmt/format.h>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

void require_same(const std::string& what, const std::string& before, const std::string& now) {
  if (before != now) {
    const bool brief = before.size() + now.size() < 300;
    throw bad_input({"--resume"},
                    what + (brief ? " was " + quote(before) + ", and is now " + quote(now) : " has changed"),
                    "resume with the same campaign, --set and lab, as `run --resume --out DIR` alone does, "
                    "or start again in a new folder");
  }
}

std::string hosts_of(const v1::Campaign& campaign) {
  std::vector<std::string> hosts;
  for (const v1::Host& host : campaign.hosts()) {
    hosts.push_back(fmt::format("{} ({} cores)", host.name(), host.cores()));
  }
  return join(hosts, ", ");
}

std::string libraries_of(const v1::Point& point) {
  std::string text = point.library().ShortDebugString();
  for (const v1::Library& library : point.group_libraries()) {
    text += "; " + library.ShortDebugString();
  }
  return text;
}

std::string documents_of(const v1::Campaign& campaign, const v1::Point& point, bool with_qos) {
  std::string text;
  for (const std::uint32_t index : point.documents()) {
    const v1::Campaign::Document& document = campaign.documents().at(static_cast<int>(index));
    text += with_qos || !document.name().starts_with("QoS ") ? document.text() : "";
  }
  return text;
}

}  // namespace

void check_unchanged(const v1::Campaign& stored, const v1::Campaign& now) {
  require_same("the lab", stored.lab(), now.lab());
  require_same("the list of hosts", hosts_of(stored), hosts_of(now));
  require_same("the version of discobench", stored.version(), now.version());
  const auto budget = [](const v1::Campaign& one) {
    return one.has_search() ? to_text(one.search().budget_s()) + "s" : "none";
  };
  require_same("the search's budget", budget(stored), budget(now));
  const auto limits = [](const v1::Campaign& one) {
    std::vector<std::string> texts;
    for (const v1::Threshold& limit : one.search().within()) {
      texts.push_back(limit.ShortDebugString());
    }
    return join(texts, ", ");
  };
  require_same("the search's `within`", limits(stored), limits(now));
  require_same("the number of points", std::to_string(stored.points_size()),
               std::to_string(now.points_size()));
  for (int index = 0; index < now.points_size(); ++index) {
    const v1::Point& before = stored.points(index);
    const v1::Point& after = now.points(index);
    const std::string of_point = fmt::format(" of point {}", after.id());
    for (const Field* key : keys_in({&before.settings(), &after.settings()})) {
      if (key->name() == "repetitions" && !now.has_search() &&
          after.settings().repetitions() > before.settings().repetitions()) {
        continue;
      }
      require_same("`" + key->name() + "`" + of_point, to_text(value_of(before.settings(), key)),
                   to_text(value_of(after.settings(), key)));
    }
    require_same("the library" + of_point, libraries_of(before), libraries_of(after));
    // Revisions of the method write a built-in profile out differently, and the user has not changed that.
    const bool with_qos = stored.method() == now.method() || !is_built_in_qos(after.settings());
    require_same("the QoS, governance, topology or scenario" + of_point,
                 documents_of(stored, before, with_qos), documents_of(now, after, with_qos));
  }
}

}  // namespace discobench
