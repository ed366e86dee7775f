#include "monitor/charts/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <pugixml.hpp>
#include <set>

#include "common/schema/wording.hpp"
#include "common/text.hpp"
#include "common/xml.hpp"

namespace discobench {
namespace {

using TraceKind = Trace::Kind;

/// Those of monitor/web/style.css, on white.
constexpr std::array inks{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                          "#d55e00", "#b8ad1c", "#3b4350", "#8b95a5"};
constexpr const char* muted = "#5a6678";
constexpr double picture_width = 720;
constexpr double left_edge = 78;
constexpr double right_edge = 690;
constexpr double top_edge = 62;
constexpr double bottom_edge = 350;
constexpr double line_height = 17;
constexpr double letter_width = 6.4;  // Of a common sans-serif at 12 px, with some to spare

/// From figures to places in the picture.
struct Scale {
  double least = 0;
  double most = 1;
  double from = 0;
  double to = 1;
  bool is_log = false;

  [[nodiscard]] double operator()(double figure) const {
    return from + ((to - from) * (is_log ? std::log(figure / least) / std::log(most / least)
                                         : (figure - least) / (most - least)));
  }
};

/// Round figures that reach from `least` to `most`, or past them.
std::vector<double> ticks_between(double least, double most, bool is_log) {
  std::vector<double> ticks;
  if (is_log) {
    for (int power = static_cast<int>(std::floor(std::log10(least))); ticks.size() < 2 || ticks.back() < most;
         ++power) {
      ticks.push_back(std::pow(10, power));
    }
    return ticks;
  }
  const double rough = (most > least ? most - least : 1) / 5;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
  for (int count = static_cast<int>(std::floor(least / step)); ticks.size() < 2 || ticks.back() < most;
       ++count) {
    ticks.push_back(count * step);
  }
  return ticks;
}

class Painter {
 public:
  explicit Painter(const Chart& chart) : chart_(chart), root_(document_.append_child("svg")) {
    root_.append_child("title").text() = printable(chart.title).c_str();
    add("rect", {{"width", "100%"}, {"height", "100%"}, {"fill", "#ffffff"}});
    write(chart.title, 20, 28, "start", {{"font-size", "17"}, {"font-weight", "bold"}});
    draw_y_axis();
    draw_x_axis();
    for (const Trace& trace : chart.traces) {
      draw(trace);
    }
    draw_legend();
    std::ranges::for_each(chart.notes, [&](const std::string& note) { write_note(note); });
    set(root_, {{"xmlns", "http://www.w3.org/2000/svg"},
                {"width", number(picture_width)},
                {"height", number(cursor_)},
                {"viewBox", fmt::format("0 0 {} {}", picture_width, cursor_)},
                {"font-family", "Helvetica, Arial, sans-serif"},
                {"font-size", "12"},
                {"fill", "#17202e"}});
  }

  [[nodiscard]] std::string text() const { return to_xml(root_); }

 private:
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

  static std::string number(double value) { return fmt::format("{:.1f}", value); }
  static std::string ink_of(const Trace& trace) { return inks.at(trace.colour % inks.size()); }

  static pugi::xml_node set(pugi::xml_node element, Attributes attributes) {
    for (const auto& [name, value] : attributes) {
      element.append_attribute(name) = value.c_str();
    }
    return element;
  }

  pugi::xml_node add(const char* name, Attributes attributes) {
    return set(root_.append_child(name), attributes);
  }

  void write(const std::string& words, double x, double y, const char* anchor, Attributes more = {}) {
    set(add("text", {{"x", number(x)}, {"y", number(y)}, {"text-anchor", anchor}}), more).text() =
        printable(words).c_str();
  }

  void stroke(const std::string& path, const std::string& ink, double width, const char* dashes = "none") {
    add("path", {{"d", path},
                 {"fill", "none"},
                 {"stroke", ink},
                 {"stroke-width", number(width)},
                 {"stroke-dasharray", dashes}});
  }

  void fill(double x, double y, double width, double height, const std::string& ink) {
    add("rect", {{"x", number(x)},
                 {"y", number(y)},
                 {"width", number(width)},
                 {"height", number(height)},
                 {"fill", ink}});
  }

  void draw_y_axis() {
    std::set<double> figures;
    for (const Trace& trace : chart_.traces) {
      for (const Trace::Dot& dot : trace.dots) {
        if (trace.kind != TraceKind::band && std::isfinite(dot.y)) {
          figures.insert({dot.low, dot.high});
        }
      }
    }
    const bool is_log = chart_.log_y && !figures.empty() && *figures.begin() > 0;
    if (!is_log) {
      figures.insert(0);
    }
    const std::vector<double> ticks = ticks_between(*figures.begin(), *figures.rbegin(), is_log);
    y_ = {ticks.front(), ticks.back(), bottom_edge, top_edge, is_log};
    for (const double tick : ticks) {
      stroke(fmt::format("M{} {:.1f}H{}", left_edge, y_(tick), right_edge), "#dde2ea", 1);
      write(rounded(tick), left_edge - 8, y_(tick) + 4, "end");
    }
    write(chart_.y_title, -(top_edge + bottom_edge) / 2, 24, "middle", {{"transform", "rotate(-90)"}});
  }

  void draw_x_axis() {
    constexpr std::size_t most_own_ticks = 24;
    constexpr double margin = 14;
    std::set<double> places;
    for (const Trace& trace : chart_.traces) {
      std::ranges::transform(trace.dots, std::inserter(places, places.end()), &Trace::Dot::x);
    }
    std::map<double, std::string> ticks;
    if (const auto count = static_cast<double>(chart_.categories.size()); count > 0) {
      x_ = {-0.5, count - 0.5, left_edge, right_edge};
      std::ranges::for_each(chart_.categories,
                            [&](const std::string& name) { ticks.emplace(ticks.size(), name); });
    } else {
      const bool is_log = chart_.log_x && *places.begin() > 0;
      const std::vector<double> own = places.size() > most_own_ticks
                                          ? ticks_between(*places.begin(), *places.rbegin(), is_log)
                                          : std::vector(places.begin(), places.end());
      x_ = own.size() > 1 ? Scale{own.front(), own.back(), left_edge + margin, right_edge - margin, is_log}
                          : Scale{own.front() - 1, own.front() + 1, left_edge, right_edge};
      std::ranges::for_each(own, [&](double tick) { ticks[tick] = rounded(tick); });
    }
    double free_from = 0;
    for (const auto& [tick, label] : ticks) {
      if (const double half = (letter_width * static_cast<double>(label.size()) / 2) + 3;
          x_(tick) - half >= free_from) {
        write(label, x_(tick), bottom_edge + 18, "middle");
        free_from = x_(tick) + half;
      }
    }
    write(chart_.x_title, (left_edge + right_edge) / 2, bottom_edge + 38, "middle");
  }

  static const char* dashes_of(TraceKind kind) {
    return kind == TraceKind::bound       ? "5 4"
           : kind == TraceKind::published ? "2 3"
           : kind == TraceKind::forecast  ? "9 3 2 3"
                                          : "none";
  }

  void draw(const Trace& trace) {
    std::string path;
    bool is_joined = false;
    for (const Trace::Dot& dot : trace.dots) {
      path += std::isfinite(dot.y)
                  ? fmt::format("{}{:.1f} {:.1f}", is_joined ? "L" : "M", x_(dot.x), y_(dot.y))
                  : "";
      is_joined = std::isfinite(dot.y);
    }
    if (trace.kind <= TraceKind::forecast && !path.empty()) {
      stroke(path, ink_of(trace), trace.kind == TraceKind::bound ? 1.2 : 2, dashes_of(trace.kind));
    }
    for (const Trace::Dot& dot : trace.dots) {
      if (std::isfinite(dot.y) || trace.kind == TraceKind::cross) {
        mark(trace, dot);
      }
    }
  }

  void mark(const Trace& trace, const Trace::Dot& dot) {
    constexpr std::size_t most_marked = 40;
    const std::string ink = ink_of(trace);
    const double x = x_(dot.x);
    const double y = std::isfinite(dot.y) ? y_(dot.y) : top_edge - 14;
    if (trace.kind == TraceKind::cross) {
      stroke(fmt::format("M{:.1f} {:.1f}l12 12m0 -12l-12 12", x - 6, y - 6), ink, 2.5);
    } else if (trace.kind == TraceKind::band) {
      add("rect", {{"x", number(x)},
                   {"y", number(top_edge)},
                   {"width", number(std::min(x_(dot.high), right_edge) - x)},
                   {"height", number(bottom_edge - top_edge)},
                   {"fill", ink},
                   {"opacity", "0.15"}});
    } else if (trace.kind == TraceKind::bar || trace.kind == TraceKind::whisker) {
      const double width = trace.kind == TraceKind::whisker ? 2 : std::min(48.0, 0.7 * (x_(1) - x_(0)));
      fill(x - (width / 2), y_(dot.high), width,
           std::max(dot.low == dot.high ? 2.0 : 0.0, y_(dot.low) - y_(dot.high)), ink);
    } else if (trace.kind == TraceKind::bound) {
      stroke(fmt::format("M{:.1f} {:.1f}h8", x - 4, y), ink, trace.dots.size() == 1 ? 1.2 : 0);
    } else if (trace.kind == TraceKind::forecast && dot.hollow) {
      stroke(fmt::format("M{0:.1f} {1:.1f}h10m-5 0V{2:.1f}m-5 0h10", x - 5, y_(dot.low), y_(dot.high)), ink,
             1.2);
      add("path", {{"d", fmt::format("M{:.1f} {:.1f}l5 5l-5 5l-5 -5z", x, y - 5)},
                   {"fill", "#ffffff"},
                   {"stroke", ink},
                   {"stroke-width", "1.5"}});
    } else if (trace.kind != TraceKind::forecast && trace.dots.size() <= most_marked) {
      add("circle", {{"cx", number(x)},
                     {"cy", number(y)},
                     {"r", "3.5"},
                     {"fill", dot.hollow ? "#ffffff" : ink},
                     {"stroke", ink},
                     {"stroke-width", "1.5"}});
    }
  }

  void draw_legend() {
    double x = 20;
    for (const Trace& trace : chart_.traces) {
      if (trace.label.empty()) {
        continue;
      }
      const double width = 46 + (letter_width * static_cast<double>(trace.label.size()));
      if (x > 20 && x + width > picture_width) {
        x = 20;
        cursor_ += line_height;
      }
      stroke(fmt::format("M{:.1f} {:.1f}h24", x, cursor_ - 4), ink_of(trace),
             trace.kind == TraceKind::bar ? 9 : 2, dashes_of(trace.kind));
      write(trace.label, x + 30, cursor_, "start");
      x += width;
    }
    cursor_ += x > 20 ? 1.4 * line_height : 0;
  }

  void write_note(const std::string& note) {
    constexpr std::size_t columns = 118;
    std::vector<std::string> lines;
    for (const std::string& word : note.empty() ? std::vector<std::string>() : split(note, ' ')) {
      lines.empty() || lines.back().size() + word.size() > columns ? lines.emplace_back(word)
                                                                   : lines.back() += " " + word;
    }
    for (const std::string& line : lines) {
      write(line, 20, cursor_, "start", {{"font-size", "11"}, {"fill", muted}});
      cursor_ += line_height;
    }
  }

  const Chart& chart_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  Scale x_;
  Scale y_;
  double cursor_ = bottom_edge + 66;
};

}  // namespace

std::string svg_of(const Chart& chart) {
  return Painter(chart).text();
}

}  // namespace discobench
