// A point as the user asked for it, and where each of its keys was given.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.hpp"
#include "common/schema/keys.hpp"
#include "proto/results.pb.h"

namespace discobench {

inline constexpr std::size_t max_points = 10'000;
inline constexpr std::size_t max_runs = 100'000;
inline constexpr std::string_view set_flag = "--set";

/// What is asked of the whole campaign.
struct Goals {
  std::optional<v1::Search> search;
  std::vector<v1::Threshold> thresholds;
  std::set<std::uint32_t> forecast;
};

/// A point as the user asked for it, with the defaults that the schema gives.
struct PointRequest {
  v1::Settings settings;
  std::map<std::string, Origin> origins;  // By key, for those that the user gave
  std::filesystem::path campaign_file;
  std::filesystem::path working_folder;  // Empty for the present one
  std::shared_ptr<const Goals> goals;    // The same for all points
  std::vector<std::string> left_out;     // The keys that the user gave, but that do not apply to the test
  std::size_t case_place = 0;            // Among the campaign's `cases`

  /// Where a key was given; the campaign file if it was not.
  [[nodiscard]] Origin origin(const std::string& key) const;
  /// A path that `key` gave: from the campaign file's folder, or for --set from the working folder.
  [[nodiscard]] std::filesystem::path locate(const std::string& key, const std::string& path) const;
  /// Bad input at the key's origin, with its name before the cause.
  [[nodiscard]] Error bad_value(const std::string& key, const std::string& cause,
                                const std::string& hint) const;
};

/// The group as if it were a campaign, whose errors name the place of the group's own key or of the inherited
/// one.
PointRequest request_of_group(const PointRequest& point, std::uint32_t group);

}  // namespace discobench
