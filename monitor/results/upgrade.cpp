#include "monitor/results/upgrade.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "common/schema/keys.hpp"
#include "common/schema/notice.hpp"

namespace discobench {
namespace {

/// Older results lack the keys that had only one value then.
void add_implied_keys(v1::Settings& settings, std::uint32_t method) {
  // Release 0.1 had one server. Whether a file made its clients super it did not store.
  if (method == 0 && settings.discovery() == v1::DISCOVERY_SERVER) {
    settings.set_servers(1);
    if (is_built_in_qos(settings)) {
      settings.set_client(v1::CLIENT_PLAIN);
    }
  }
  if (is_exchange(settings.test()) || settings.has_participants_per_process()) {
    return;
  }
  settings.set_participants_per_process(1);
  if (settings.has_topology()) {
    settings.set_composition(v1::COMPOSITION_NODE);
    settings.set_placement(v1::PLACEMENT_SPREAD);
  }
  if (settings.ros_endpoints()) {
    settings.set_ros_distro(v1::ROS_DISTRO_HUMBLE);
  }
}

/// By FormerDisturbance::Kind.
constexpr std::array former_kinds{find_notice_kind("uncoded"),    find_notice_kind("kernel-drops"),
                                  find_notice_kind("cpu-quota"),  find_notice_kind("other-load"),
                                  find_notice_kind("link-drops"), find_notice_kind("late-links")};
static_assert(std::ranges::count(former_kinds, catalogue::kinds.end()) == 0);

template <typename Record>
void take_sentences(Record& record, google::protobuf::RepeatedPtrField<std::string>& sentences,
                    v1::Notice::Severity severity) {
  for (const std::string& sentence : sentences) {
    (*record.add_notices() = notice("uncoded", sentence)).set_severity(severity);
  }
  sentences.Clear();
}

}  // namespace

void upgrade(v1::Campaign& campaign) {
  take_sentences(campaign, *campaign.mutable_former_warnings(), v1::Notice::SEVERITY_WARNING);
  for (v1::Point& point : *campaign.mutable_points()) {
    add_implied_keys(*point.mutable_settings(), campaign.method());
    take_sentences(point, *point.mutable_former_overrides(), v1::Notice::SEVERITY_OVERRIDE);
    take_sentences(point, *point.mutable_former_warnings(), v1::Notice::SEVERITY_WARNING);
  }
  complete_axes(campaign);  // Those of older results may lack a key that only some points set
}

void upgrade(v1::Run& run) {
  if (!run.has_timed_out() && run.reason().starts_with("timeout")) {
    run.set_timed_out(true);  // Release 0.1 stored it only in words
  }
  take_sentences(run, *run.mutable_former_warnings(), v1::Notice::SEVERITY_WARNING);
  for (const v1::FormerDisturbance& former : run.former_disturbances()) {
    const auto warning = std::ranges::find(*run.mutable_notices(), former.text(), &v1::Notice::text);
    if (warning != run.mutable_notices()->end() && v1::FormerDisturbance::Kind_IsValid(former.kind())) {
      warning->set_code(std::string(former_kinds[former.kind()]->code));
      warning->set_severity(former_kinds[former.kind()]->severity);
      warning->set_size(former.size());
    }
  }
  run.clear_former_disturbances();
}

}  // namespace discobench
