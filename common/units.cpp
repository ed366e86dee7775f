#include "common/units.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "common/error.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

struct Unit {
  std::string_view names;  // Lower case, separated by spaces
  double factor;
};

constexpr std::array time_units{
    Unit{"ns", 1e-9},
    Unit{"us \u00b5s \u03bcs", 1e-6},
    Unit{"ms msec millisecond milliseconds", 1e-3},
    Unit{"s sec secs second seconds", 1},
    Unit{"m min mins minute minutes", 60},
    Unit{"h hr hrs hour hours", 3600},
};
constexpr std::array size_units{
    Unit{"b byte bytes", 1}, Unit{"kb", 1e3},      Unit{"mb", 1e6},      Unit{"gb", 1e9},
    Unit{"kib", 1 << 10},    Unit{"mib", 1 << 20}, Unit{"gib", 1 << 30},
};
constexpr std::array rate_units{
    Unit{"bit bit/s bps", 1e-6},
    Unit{"kbit kbit/s kbits kbits/s kbps", 1e-3},
    Unit{"mbit mbit/s mbits mbits/s mbps", 1},
    Unit{"gbit gbit/s gbits gbits/s gbps", 1e3},
};
constexpr std::array percent_units{Unit{"% percent", 1}};

double parse(std::string_view text, std::span<const Unit> units, std::string_view kind, const char* hint) {
  std::string plain = replace_all(std::string(trim(text)), "_", "");
  plain.erase(0, plain.starts_with('+') ? 1 : 0);
  double number = 0;
  const char* const end = plain.data() + plain.size();
  const auto [rest, problem] = std::from_chars(plain.data(), end, number);
  if (problem != std::errc{} || !std::isfinite(number)) {
    throw bad_input(fmt::format("{} is not {}", quote(text), kind), hint);
  }
  const std::string unit = lower_case(trim({rest, end}));
  if (unit.empty()) {
    return number;
  }
  if (unit.starts_with(',')) {
    throw bad_input(fmt::format("the comma in {} is ambiguous", quote(text)),
                    "write thousands as 1000, a fraction as 1.5, and a list as [100, 200]");
  }
  for (const Unit& known : units) {
    for (const std::string& name : split(known.names, ' ')) {
      if (name == unit) {
        // Dividing keeps 100 ms and 0.1 s the same number.
        return known.factor < 1 ? number / std::round(1 / known.factor) : number * known.factor;
      }
    }
  }
  throw bad_input(units.empty() ? fmt::format("{} is not {}", quote(text), kind)
                                : fmt::format("{} is not the unit of {}", quote(trim({rest, end})), kind),
                  hint);
}

std::string three_digits(double number, std::string_view unit) {
  const int decimals = (number < 99.95 ? 1 : 0) + (number < 9.995 ? 1 : 0);
  return fmt::format("{:.{}f} {}", number, decimals, unit);
}

}  // namespace

double parse_number(std::string_view text) {
  return parse(text, {}, "a number",
               text.ends_with('%') ? "write it as a ratio, such as 0.5 for 50%"
                                   : "write it in digits, without a unit");
}

double parse_seconds(std::string_view text) {
  return parse(text, time_units, "a duration", "write it as 90, 90s, 250ms, 1.5 min or 2h");
}

double parse_bytes(std::string_view text) {
  return std::round(parse(text, size_units, "a size", "write it as 65536, 64 KiB, 5 MB or 4 MiB"));
}

double parse_percent(std::string_view text) {
  return parse(text, percent_units, "a percentage", "write it as 5 or 5%");
}

double parse_megabits(std::string_view text) {
  if (trim(text).ends_with("Bps")) {
    throw bad_input(quote(text) + " may mean bytes or bits", rate_hint);
  }
  return parse(text, rate_units, "a rate", rate_hint);
}

bool is_bare_number(std::string_view text) {
  return !trim(text).empty() && trim(text).find_first_not_of("0123456789._+-eE") == std::string::npos;
}

std::string format_number(double number) {
  if (number == std::floor(number) && std::abs(number) < 1e15) {
    return fmt::format_int(static_cast<std::int64_t>(number)).str();
  }
  std::string text = fmt::format("{:.9f}", number);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) {
    text.pop_back();
  }
  return text;
}

std::string format_seconds(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole >= 3600) {
    return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
  }
  if (whole >= 120) {
    return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  }
  return seconds < 0.9995 ? three_digits(seconds * 1e3, "ms") : three_digits(seconds, "s");
}

std::string format_bytes(double bytes) {
  if (bytes < 1024) {
    return fmt::format("{:.0f} B", bytes);
  }
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (bytes < 1024) {
      return three_digits(bytes, unit);
    }
  }
  return three_digits(bytes / 1024, "TiB");
}

}  // namespace discobench
