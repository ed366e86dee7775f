#include "manager/campaign/request.hpp"

#include <cstdlib>

namespace discobench {

Origin PointRequest::origin(const std::string& key) const {
  const auto found = origins.find(key);
  return found != origins.end() ? found->second : Origin{campaign_file.string()};
}

std::filesystem::path PointRequest::locate(const std::string& key, const std::string& path) const {
  if (const char* home = secure_getenv("HOME"); home != nullptr && path.starts_with("~/")) {
    return std::filesystem::path(home) / path.substr(2);
  }
  return origin(key).source.starts_with(set_flag) ? working_folder / path
                                                  : campaign_file.parent_path() / path;
}

Error PointRequest::bad_value(const std::string& key, const std::string& cause,
                              const std::string& hint) const {
  return bad_input(origin(key), key + ": " + cause, hint);
}

PointRequest request_of_group(const PointRequest& point, std::uint32_t group) {
  PointRequest request = point;
  request.settings = settings_of_group(point.settings, group);
  for (const auto& [key, origin] : point.origins) {
    if (const auto [owner, plain] = split_group(key); owner == group_name(point.settings, group)) {
      request.origins[plain] = origin;
    }
  }
  return request;
}

}  // namespace discobench
