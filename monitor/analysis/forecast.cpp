#include "monitor/analysis/forecast.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "common/schema/axes.hpp"
#include "common/schema/clock.hpp"
#include "common/schema/groups.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/analysis/growth.hpp"
#include "monitor/table/formats.hpp"

namespace discobench {
namespace {

constexpr std::size_t fewest_sizes = 3;
constexpr double farthest_reach = 4;  // Times the largest size
constexpr double largest_held_out_miss = 1.35;
constexpr double largest_disagreement = 1.6;  // Between the laws, at twice the size
constexpr double error_of_a_doubling = 1.4;   // Each way
constexpr double lean_of_a_time = 1.1;  // Its interval is this much higher, since timers only ever add to it

using Curve = std::map<double, double>;

Curve last_of(const Curve& curve, std::size_t count) {
  return {std::prev(curve.end(), static_cast<std::ptrdiff_t>(std::min(count, curve.size()))), curve.end()};
}

/// From its last figure on. No figure is taken to fall.
double by_power_law(const Curve& curve, double size) {
  const auto [last_size, last] = *curve.rbegin();
  return last * std::pow(size / last_size, std::max(0.0, fit_power_law(curve).value_or(PowerLaw()).exponent));
}

/// By the sum of two powers of the number of peers, up to the third, that has the least relative errors. That
/// is how a fixed cost gives way to one for each peer, each pair or each triple.
double by_two_terms(const Curve& curve, double size) {
  double least_error = infinity;
  double best = by_power_law(curve, size);
  for (const auto& [low, high] : {std::pair{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}) {
    double aa = 0;
    double ab = 0;
    double bb = 0;
    double a1 = 0;
    double b1 = 0;
    for (const auto& [one, figure] : curve) {
      const double a = std::pow(one - 1, low) / figure;
      const double b = std::pow(one - 1, high) / figure;
      aa += a * a;
      ab += a * b;
      bb += b * b;
      a1 += a;
      b1 += b;
    }
    const double p = ((a1 * bb) - (b1 * ab)) / ((aa * bb) - (ab * ab));
    const double q = ((b1 * aa) - (a1 * ab)) / ((aa * bb) - (ab * ab));
    const double error = static_cast<double>(curve.size()) - (p * a1) - (q * b1);
    if (p >= 0 && q >= 0 && error < least_error - 1e-9) {  // Of equal fits, the lower powers
      const auto [last_size, last] = *curve.rbegin();
      least_error = error;
      best = last * ((p * std::pow(size - 1, low)) + (q * std::pow(size - 1, high))) /
             ((p * std::pow(last_size - 1, low)) + (q * std::pow(last_size - 1, high)));
    }
  }
  return best;
}

/// The least and the most that the three laws give, and the middle between those.
Estimate by_all_laws(const Curve& curve, double size) {
  const auto [low, high] =
      std::minmax({by_power_law(last_of(curve, 2), size), by_power_law(last_of(curve, 3), size),
                   by_two_terms(last_of(curve, 4), size)});
  return {std::sqrt(low * high), low, high};
}

/// The last figure, over what the sizes before it foretell.
double surprise_in(const Curve& curve) {
  return curve.rbegin()->second /
         by_all_laws({curve.begin(), std::prev(curve.end())}, curve.rbegin()->first).figure;
}

Extension between_sizes(const Curve& curve, double size, bool is_time) {
  const double margin = is_time ? error_of_a_doubling : 1.1;
  const auto above = curve.upper_bound(size);
  const auto below = std::prev(above);
  const double share = std::log(size / below->first) / std::log(above->first / below->first);
  const auto [low, high] = std::minmax(below->second, above->second);
  return {
      Estimate{below->second * std::pow(above->second / below->second, share), low / margin, high * margin}};
}

/// The busiest host's share, in the median complete run of each size.
template <typename Percent>
Curve busiest(const std::vector<const PointSummary*>& fitted, const std::vector<v1::Run>& runs,
              Percent percent_of) {
  Curve curve;
  for (const PointSummary* summary : fitted) {
    std::vector<double> shares;
    for (const v1::Run& run : runs) {
      if (run.point() == summary->point->id() && run.status() == v1::STATUS_COMPLETE &&
          !run.hosts().empty()) {
        shares.push_back(std::invoke(percent_of, *std::ranges::max_element(run.hosts(), {}, percent_of)) /
                         100);
      }
    }
    curve[size_of(*summary->point)] = shares.empty() ? 0 : median(shares);
  }
  return curve;
}

/// What the size would ask of it, as a share of what it has. A resource that is full already shows no growth.
double demand_at(const Curve& shares, double size) {
  constexpr double full = 0.8;
  const auto [last_size, last] = *shares.rbegin();
  return last >= full ? last * std::pow(size / last_size, 2) : by_power_law(last_of(shares, 3), size);
}

/// Why a series' measured sizes say nothing of a metric at this one; empty if they do.
class Obstacles {
 public:
  Obstacles(const v1::Campaign& campaign, const Series& series, const std::vector<PointSummary>& summaries,
            const std::vector<v1::Run>& runs)
      : campaign_(campaign), sizes_(growth_of(series, summaries).sizes) {
    for (const PointSummary& summary : summaries) {
      if (std::ranges::count(series.points, summary.point) > 0) {
        all_.push_back(&summary);
      }
    }
    std::ranges::sort(all_, {}, [](const PointSummary* one) { return size_of(*one->point); });
    std::ranges::copy_if(all_, std::back_inserter(fitted_), [&](const PointSummary* one) {
      return std::ranges::count(sizes_, size_of(*one->point)) > 0;
    });
    links_ = busiest(fitted_, runs, &v1::HostResult::link_busy_percent);
    cores_ = busiest(fitted_, runs, [](const v1::HostResult& host) {
      return host.has_modelled_cpu_percent() ? host.modelled_cpu_percent() : host.cpu_busy_percent();
    });
  }

  [[nodiscard]] const std::vector<std::uint32_t>& sizes() const { return sizes_; }

  [[nodiscard]] bool has_run(std::uint32_t size) const {
    return std::ranges::any_of(
        all_, [&](const PointSummary* one) { return one->runs > 0 && size_of(*one->point) == size; });
  }

  [[nodiscard]] Curve curve_of(const Metric& metric) const {
    Curve curve;
    for (const PointSummary* summary : fitted_) {
      const auto found = summary->metrics.find(metric.name);
      curve[size_of(*summary->point)] = found == summary->metrics.end() ? 0 : metric.headline(found->second);
    }
    return curve;
  }

  [[nodiscard]] std::string at(std::uint32_t size, const Metric& metric) const {
    // Where the cores are this far behind, timers fire for answers that only wait, and the repeats add
    // traffic. Cores that are full already pass it at twice the size.
    constexpr double overload = 3;
    for (const PointSummary* one : all_) {
      if (size_of(*one->point) <= size && one->runs_complete < one->runs) {
        return fmt::format("not every run completes at {}", size_of(*one->point));
      }
      if (size_of(*one->point) <= size && one->skipped() &&
          std::ranges::count(one->skips, "past-the-lab", &v1::Notice::code) == 0) {
        return fmt::format("{} is skipped", size_of(*one->point));
      }
    }
    if (sizes_.size() < fewest_sizes || size < sizes_.back()) {
      return {};
    }
    const bool is_time = metric.options.window() == v1::Metric::TIME;
    if (lacks_memory(size)) {
      return "past a host's capacity: its memory would be full";
    }
    if (metric.name == "rss_bytes") {
      return {};
    }
    if (demand_at(links_, size) > 1) {
      return "past a link's capacity";
    }
    if (demand_at(cores_, size) > (is_time ? 1 : overload)) {
      return "past a host's capacity: its cores would be full";
    }
    return in_the_times(is_time);
  }

 private:
  /// Timers make the time a staircase, and the traffic until then depends on the step that it is on.
  [[nodiscard]] std::string in_the_times(bool is_time) const {
    constexpr double jump = 2;
    constexpr double below_heartbeats_s = 0.5;
    const Curve times = curve_of(metrics().front());
    const std::optional<PowerLaw> law = fit_power_law(last_of(times, 3));
    if (law && surprise_in(times) > jump) {
      return fmt::format("the time jumps at {}, where another regime may begin", sizes_.back());
    }
    if (!is_time) {
      return {};
    }
    if (const auto& spread = fitted_.back()->time_spread; spread && spread->is_wide) {
      return fmt::format("at {} it lies anywhere from {}", sizes_.back(), describe(*spread));
    }
    const bool is_flat = law && law->exponent < 0.5 && times.rbegin()->second < below_heartbeats_s;
    return is_flat && fitted_.back()->point->settings().transport() != v1::TRANSPORT_TCP
               ? "it does not yet grow with the size, and one lost datagram would add a second"
               : "";
  }

  [[nodiscard]] bool lacks_memory(std::uint32_t size) const {
    const v1::Settings& last = fitted_.back()->point->settings();
    const double growth =
        last.placement() == v1::PLACEMENT_ROBOT_PER_HOST ? 1 : static_cast<double>(size) / sizes_.back();
    const double processes =
        growth * last.participants() / std::max(1U, last.hosts() * last.participants_per_process());
    return !campaign_.hosts().empty() && !is_modelled(last) &&
           processes * by_power_law(last_of(curve_of(*find_metric("pss_bytes")), 3), size) >
               static_cast<double>(campaign_.hosts(0).memory_bytes());
  }

  const v1::Campaign& campaign_;
  std::vector<std::uint32_t> sizes_;
  std::vector<const PointSummary*> all_;
  std::vector<const PointSummary*> fitted_;
  Curve links_;
  Curve cores_;
};

/// With their titles.
constexpr std::array<std::pair<const char*, const char*>, 5> forecast_metrics{{{"discovery_time_s", "time"},
                                                                               {"bytes_sent", "sent"},
                                                                               {"bytes_received", "received"},
                                                                               {"network_bytes", "network"},
                                                                               {"rss_bytes", "memory"}}};

Cell cell_of(const Forecast& one) {
  if (!one.estimate) {
    return {Value{}, "declined"};
  }
  const auto [figure, low, high] = *one.estimate;
  return {figure, fmt::format("{} (×{:.1f})", format_figure(one.metric->options, figure),
                              std::max(high / figure, figure / low))};
}

}  // namespace

Extension extend(const Curve& figures_by_size, double size, bool is_time) {
  if (figures_by_size.size() < fewest_sizes) {
    return {.declined = fmt::format("it takes {} sizes whose runs complete", fewest_sizes)};
  }
  if (!fit_power_law(figures_by_size)) {
    return {.declined = "a size that was run has no figure above 0"};
  }
  const auto [last_size, last] = *figures_by_size.rbegin();
  if (size < figures_by_size.begin()->first) {
    return {.declined = "it is below the sizes that were run"};
  }
  if (size < last_size) {
    return between_sizes(figures_by_size, size, is_time);
  }
  if (size > farthest_reach * last_size) {
    return {.declined = fmt::format("it is over {} times the largest size that was run", farthest_reach)};
  }
  if (const double miss = std::max(surprise_in(figures_by_size), 1 / surprise_in(figures_by_size));
      miss > largest_held_out_miss) {
    return {.declined =
                fmt::format("a trial forecast of size {} was off by a factor of {:.1f}", last_size, miss)};
  }
  const double doublings = std::log2(size / last_size);
  const Estimate laws = by_all_laws(figures_by_size, size);
  const double widest = std::pow(error_of_a_doubling, std::max(1.0, doublings));
  if (laws.high / laws.low > std::pow(largest_disagreement, std::max(1.0, doublings))) {
    return {.declined = fmt::format("the laws that fit the sizes disagree by a factor of {:.1f}",
                                    laws.high / laws.low)};
  }
  // A figure that hardly grows, such as memory, errs less.
  const double growth = std::log(laws.high / last) / std::log(size / last_size);
  const double error = std::pow(widest, is_time ? 1 : std::min(1.0, 0.3 + (1.4 * growth)));
  const double middle = laws.figure * (is_time ? lean_of_a_time : 1);
  return {Estimate{laws.figure, middle / error, middle * error}};
}

std::vector<Forecast> forecasts_of(const v1::Campaign& campaign, const Series& series,
                                   const std::vector<PointSummary>& summaries,
                                   const std::vector<v1::Run>& runs) {
  if (campaign.forecast().empty()) {
    return {};
  }
  const Obstacles obstacles(campaign, series, summaries, runs);
  std::vector<Forecast> all;
  for (const std::uint32_t size : campaign.forecast()) {
    for (const auto& [name, title] :
         obstacles.has_run(size) ? std::span(forecast_metrics).first(0) : forecast_metrics) {
      const Metric* metric = find_metric(name);
      const std::string obstacle = obstacles.at(size, *metric);
      all.push_back({obstacle.empty() ? extend(obstacles.curve_of(*metric), size,
                                               metric->options.window() == v1::Metric::TIME)
                                      : Extension{.declined = obstacle},
                     size, metric, obstacles.sizes()});
    }
  }
  return all;
}

Table forecasts_table(const v1::Campaign& campaign, const std::vector<v1::Run>& runs, const Filter& filter) {
  struct Entry {
    std::size_t number = 0;
    const Series* series = nullptr;
    Forecast forecast;
  };
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  const std::vector<Series> all = series_of(campaign);
  std::vector<Entry> entries;
  for (std::size_t number = 1; number <= all.size(); ++number) {
    const Series& series = all[number - 1];
    if (std::ranges::any_of(series.points, [&](const v1::Point* point) { return filter.selects(*point); })) {
      for (const Forecast& one : forecasts_of(campaign, series, summaries, runs)) {
        entries.push_back({number, &series, one});
      }
    }
  }
  std::vector<const Field*> keys = series_axes(campaign);
  std::erase_if(keys, is_size_key);
  return tabulate(entries, [&](Table& table, const Entry& entry) {
    const Forecast& one = entry.forecast;
    const Series& series = entry.series == nullptr ? all.front() : *entry.series;
    const Estimate estimate = one.estimate.value_or(Estimate());
    const auto figure = [&](double value) {
      return only_if(one.estimate.has_value(),
                     {value, one.estimate ? format_figure(one.metric->options, value) : ""});
    };
    table.add("series", as::number, entry.number);
    for (const Field* key : keys) {
      table.add(column_of(key), as::field(key), value_of(series.settings(), key));
    }
    table.add(size_key(series.settings())->name(), as::number, one.size)
        .add("clock", as::text, clock_of(series.settings()))
        .add("column", as::text, one.metric == nullptr ? "" : one.metric->headline_column())
        .add("forecast", as::figure, figure(estimate.figure))
        .add("forecast_low", as::figure, figure(estimate.low))
        .add("forecast_high", as::figure, figure(estimate.high))
        .add("declined", as::prose, one.declined)
        .add("sizes_run", as::text, fmt::format("{}", fmt::join(one.sizes_run, " ")));
  });
}

Table forecasts_answer(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  Table answer{"What would other sizes do? A forecast: these were not run"};
  const std::vector<PointSummary> summaries = summarise_points(campaign, runs);
  const std::vector<Series> all = series_of(campaign);
  for (const Series& series : all) {
    const std::vector<Forecast> forecasts = forecasts_of(campaign, series, summaries, runs);
    for (std::size_t first = 0; first < forecasts.size(); first += forecast_metrics.size()) {
      const std::string name =
          fmt::format("{}{} {}{}", all.size() > 1 ? series.name + " " : "", forecasts[first].size,
                      size_key(series.settings())->name(), clock_remark(series.settings()));
      std::map<std::string, std::vector<std::string>> declined;
      answer.row(Tone::none).add("forecast for", as::text, name);
      for (std::size_t place = 0; place < forecast_metrics.size(); ++place) {
        const Forecast& one = forecasts[first + place];
        answer.add(forecast_metrics.at(place).second, as::figure, cell_of(one));
        declined[one.declined].emplace_back(forecast_metrics.at(place).second);
      }
      declined.erase("");
      for (const auto& [why, titles] : declined) {
        answer.note += fmt::format("\nDeclined {} for {}: {}.", join(titles, ", "), name, why);
      }
    }
  }
  if (!answer.rows.empty()) {
    answer.note.insert(0, "Each interval lies within that factor, up and down.");
    answer.csv = csv_of(forecasts_table(campaign, runs));
  }
  return answer;
}

}  // namespace discobench
