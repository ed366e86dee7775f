#include "monitor/view/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/table/card.hpp"

namespace discobench {
namespace {

std::vector<v1::View::Unit> ladder(const std::vector<std::string>& names, const std::string& suffix,
                                   double size = 1, double step = 1) {
  std::vector<v1::View::Unit> units;
  for (const std::string& name : names) {
    units.emplace_back().set_name(name + suffix);
    units.back().set_size(std::exchange(size, size * step));
  }
  return units;
}

std::string words_for(const Field* key) {
  return (key->group().empty() ? "" : key->group() + "'s ") + replace_all(key->declared()->name(), "_", " ");
}

}  // namespace

void say(v1::View& view, const std::string& text, Tone tone) {
  v1::View::Sentence& sentence = *view.add_opening();
  sentence.set_text(text);
  sentence.set_tone(class_of(tone));
}

void point_to_warnings(v1::View& view) {
  if (!view.warnings().empty()) {
    say(view, "Read " + count_of(view.warnings_size(), "warning") + " below before you quote these figures.",
        Tone::warn);
  }
}

double as_exported(double figure) {
  return std::stod(format_number(figure));
}

std::vector<v1::View::Unit> units_of(const ColumnType& type) {
  const char* rate = type.per_second ? "/s" : "";
  switch (type.unit) {
    case v1::Metric::SECONDS:
      return ladder({"ms", "s"}, "", 0.001, 1000);
    case v1::Metric::MICROSECONDS:
      return ladder({"µs", "ms", "s"}, "", 1, 1000);
    case v1::Metric::BYTES:
      return ladder({"B", "KiB", "MiB", "GiB"}, rate, 1, 1024);
    case v1::Metric::MEGABITS:
      return ladder({"Mbit"}, rate);
    case v1::Metric::PERCENT:
      return ladder({"%"}, "");
    case v1::Metric::COUNT:
    case v1::Metric::RATIO:
      return ladder({""}, rate);
    default:
      return ladder({lower_case(v1::Metric::Unit_Name(type.unit))}, rate);
  }
}

std::string remark_of(const std::string& reason, const std::vector<std::string>& causes) {
  const std::string named = join(causes, ", ");
  return named.empty() ? reason : fmt::format("Cause: {}. Outcome: {}", named, reason);
}

std::string title_of(const Field* key) {
  constexpr std::array units{"", " (s)", " (bytes)", " (%)", " (Mbit/s)"};
  std::string title = words_for(key) + units.at(rules_of(key).unit());
  title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

std::string in_words(const std::vector<const Field*>& keys, const std::vector<Value>& values) {
  constexpr std::array units{"", " s", " B", "%", " Mbit/s"};
  std::vector<std::string> parts;
  for (std::size_t place = 0; place < keys.size(); ++place) {
    const v1::Key& rules = rules_of(keys[place]);
    if (const std::string text = to_text(values[place]); !text.empty()) {
      parts.push_back(rules.speaks_for_itself() && keys[place]->group().empty() && text != "none"
                          ? text
                          : words_for(keys[place]) + " " + text +
                                units.at(text == rules.zero_word() ? 0 : rules.unit()));
    }
  }
  return join(parts, " · ");
}

std::string in_words(const std::vector<const Field*>& keys, const v1::Settings& settings) {
  std::vector<Value> values;
  std::ranges::transform(keys, std::back_inserter(values),
                         [&](const Field* key) { return value_of(settings, key); });
  return in_words(keys, values);
}

}  // namespace discobench
