#include "testapp/cyclonedds/settings.hpp"

#include "common/text.hpp"
#include "common/units.hpp"

namespace discobench::cyclonedds {

void Settings::add(std::string_view line) {
  constexpr std::string_view start = "config: Domain/";
  const std::size_t colon = line.find(": ", start.size());
  const std::size_t sources = line.rfind(" {");
  if (line.starts_with(start) && line.ends_with('}') && colon < sources &&
      sources != std::string_view::npos) {
    const std::string path(line.substr(start.size(), colon - start.size()));
    values_[replace_all(path, "/#text", "")].emplace_back(trim(line.substr(colon + 1, sources - colon)));
  }
}

std::vector<std::string> Settings::all(const std::string& path) const {
  const auto found = values_.find(path);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::string Settings::text(const std::string& path) const {
  const auto found = values_.find(path);
  return found == values_.end() ? "" : found->second.back();
}

std::optional<double> Settings::seconds(const std::string& path) const {
  const std::string value = text(path);
  if (value.empty() || value == "default") {
    return std::nullopt;
  }
  if (value.ends_with(" day")) {
    return 86400 * parse_number(value.substr(0, value.find(' ')));
  }
  return value == "inf" ? infinity : parse_seconds(replace_all(value, "hr", "h"));
}

std::optional<double> Settings::bytes(const std::string& path) const {
  const std::string value = text(path);
  return value.empty() || value == "default" ? std::nullopt : std::optional(parse_bytes(value));
}

}  // namespace discobench::cyclonedds
