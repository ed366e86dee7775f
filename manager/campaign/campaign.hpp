// From a campaign file and --set to the settings of each point.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "manager/plan/workload.hpp"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr std::size_t max_points = 10'000;
inline constexpr std::size_t max_runs = 100'000;

/// What is asked of the whole campaign.
struct Goals {
  std::optional<v1::Search> search;
  std::vector<v1::Threshold> thresholds;
};

/// A point as the user asked for it, with the defaults that the schema gives.
struct PointRequest {
  v1::Settings settings;
  std::map<std::string, Origin> origins;  // By key, for those that the user gave
  std::filesystem::path campaign_file;
  std::filesystem::path working_folder;  // Empty for the present one
  std::shared_ptr<const Goals> goals;    // The same for all points
  std::vector<std::string> left_out;     // The keys that the user gave, but that do not apply to the test

  /// Where a key was given; the campaign file if it was not.
  [[nodiscard]] Origin origin(const std::string& key) const;
  /// A path that `key` gave: from the campaign file's folder, or for --set from the working folder.
  [[nodiscard]] std::filesystem::path locate(const std::string& key, const std::string& path) const;
};

/// The product of the axes, for each case. Each of `sets` is KEY=VALUE, and beats the file and its
/// cases. Throws bad input.
std::vector<PointRequest> expand_campaign(const std::string& text, const std::filesystem::path& file,
                                          const std::vector<std::string>& sets);

/// Throws bad input at the key's origin, with its name before the cause.
void refuse_if(bool condition, const PointRequest& point, const std::string& key, const std::string& cause,
               const std::string& hint);

/// Gives robots their `placement` and the hosts that it asks for, and refuses groups that cannot be had.
void complete_groups(PointRequest& point);

/// The group as if it were a campaign, whose errors name the place of the group's own key or of the inherited
/// one.
PointRequest request_of_group(const PointRequest& point, std::uint32_t group);

/// Keeps the keys of those parts of the lab that the point models, and refuses any that cannot work together.
void complete_model(PointRequest& point);

/// Those that describe a modelled lab.
const std::vector<const Field*>& model_keys();

/// The first key that the user gave of this part, be it a group's; null if there is none.
const Field* model_key(const PointRequest& point, v1::Key::Model part);

/// Throws bad input, with the line.
Topology read_topology(const std::string& text, const std::string& source);

}  // namespace discobench
