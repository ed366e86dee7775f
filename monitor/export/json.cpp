#include <nlohmann/json.hpp>

#include "common/units.hpp"
#include "monitor/export/export.hpp"

namespace discobench {
namespace {

std::string literal(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return nlohmann::json(*text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  if (value == Value(infinity)) {
    return "\"inf\"";  // JSON has no such number
  }
  return value == Value{} ? "null" : to_text(value);
}

class JsonWriter final : public TableWriter {
 public:
  explicit JsonWriter(std::ostream& out) : out_(out) {}

  void begin(const std::vector<std::string>& columns) override {
    for (const std::string& column : columns) {
      labels_.push_back((labels_.empty() ? "" : ", ") + literal(column) + ": ");
    }
    out_ << '[';
  }

  void row(const std::vector<Value>& values) override {
    std::string line = first_ ? "\n{" : ",\n{";
    first_ = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
      line.append(labels_[i]).append(literal(values[i]));
    }
    out_ << line << '}';
  }

  void end() override { out_ << "\n]\n"; }

 private:
  std::ostream& out_;
  std::vector<std::string> labels_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<TableWriter> json_writer(std::ostream& out) {
  return std::make_unique<JsonWriter>(out);
}

}  // namespace discobench
