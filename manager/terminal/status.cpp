#include "manager/terminal/status.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include "common/program/program.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/results/warnings.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

bool can_redraw() {
  const char* terminal = secure_getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

std::string activity_of(const LiveRun& live, const v1::Campaign& campaign) {
  std::uint64_t ready = 0;
  std::uint64_t complete = 0;
  std::uint64_t matches = 0;
  std::uint64_t expected = 0;
  std::uint64_t samples = 0;
  for (const v1::Progress& host : live.hosts) {
    ready += host.ready();
    complete += host.complete();
    matches += host.matches();
    expected += host.matches_expected();
    samples += host.samples_received();
  }
  if (live.stage == v1::STAGE_PREPARING) {
    return fmt::format("preparing, {} ready", ready);
  }
  if (live.stage != v1::STAGE_MEASURING) {
    return spelling(live.stage);
  }
  const double seconds = std::max(0.0, Seconds(Clock::now() - live.since).count());
  if (samples > 0) {
    return fmt::format("{:.0f} s, {} samples", seconds, samples);
  }
  const v1::Settings& settings = point_of(campaign, live.run).settings();
  const std::string own =
      is_emulated(settings)
          ? fmt::format(" ({} {})", format_seconds(seconds / live.slowdown), clock_of(settings))
          : "";
  return fmt::format("{}{:.0f} s{}, {} complete, {}", live.step.empty() ? "" : live.step + ": ", seconds, own,
                     complete,
                     expected == 0 ? fmt::format("{} matches", matches)
                                   : fmt::format("{}% matched", 100 * matches / expected));
}

}  // namespace

std::string roughly(Seconds time) {
  const long seconds = std::max(1L, std::lround(time.count()));
  const long minutes = (seconds + 30) / 60;
  return seconds < 120   ? fmt::format("{} s", seconds)
         : minutes < 120 ? fmt::format("{} min", minutes)
                         : fmt::format("{} h {:02} min", minutes / 60, minutes % 60);
}

StatusLine::StatusLine(const Monitor& monitor, spdlog::logger& details)
    : monitor_(monitor), details_(details), axes_(axes_of(monitor.campaign())), redraws_(can_redraw()) {}

StatusLine::~StatusLine() {
  clear();
}

void StatusLine::clear() const {
  if (redraws_) {
    std::fputs("\r\033[K", stderr);
  }
}

std::string StatusLine::name_of(const v1::Run& run) const {
  return fmt::format("{} #{}", describe(point_of(monitor_.campaign(), run).settings(), axes_),
                     run.repetition());
}

std::string StatusLine::count(std::size_t number) const {
  return monitor_.campaign().has_advice() ? fmt::format("[{}]", number)
                                          : fmt::format("[{}/{}]", number, monitor_.progress().runs);
}

std::string StatusLine::time_left() const {
  const CampaignProgress& progress = monitor_.progress();
  if (!progress.remaining || progress.runs_done == progress.runs) {
    return {};
  }
  return fmt::format("; {} {} remaining, and {} of memory",
                     monitor_.campaign().has_advice() ? "at most" : "about",
                     roughly(progress.remaining_at(Clock::now())), format_bytes(progress.memory_bytes));
}

void StatusLine::refresh() {
  if (Clock::now() - last_shown_ < (redraws_ ? 250ms : pause_)) {
    return;
  }
  last_shown_ = Clock::now();
  pause_ = std::min<Clock::duration>(3 * pause_, 9min);  // CI services end a job that is silent for ten
  const CampaignProgress& progress = monitor_.progress();
  const std::string line = fmt::format("{} {}{} ({})", count(progress.runs_done + 1),
                                       activity_of(monitor_.live_run(), monitor_.campaign()), time_left(),
                                       name_of(monitor_.live_run().run));
  if (!redraws_) {
    spdlog::info("{}", line);
    return;
  }
  winsize window{};
  const bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  std::fputs(fmt::format("\r\033[K{:.{}}\r", line, sized ? window.ws_col - 1 : 79).c_str(), stderr);
}

void StatusLine::finished(const v1::Run& run) {
  clear();
  const CampaignProgress& progress = monitor_.progress();
  const v1::Settings& settings = point_of(monitor_.campaign(), run).settings();
  const auto figure = [&](const std::string& name) {
    const auto found = run.metrics().find(name);
    return found == run.metrics().end() ? "-" : format_figure(name, found->second.max());
  };
  const Metric& headline = metrics(settings.test()).front();
  std::string outcome = spelling(run.status()) + ": " + run.reason();
  if (run.status() == v1::STATUS_COMPLETE) {
    outcome = headline.is_single()
                  ? fmt::format("{} {}, {} samples, {} lost", lower_case(headline.options.label()),
                                figure(headline.name), figure("samples"), figure("samples_lost"))
                  : "complete in " + figure(headline.name) +
                        (run.has_slowdown() ? " (modelled, at slowdown " + format_number(run.slowdown()) + ")"
                                            : clock_remark(settings));
  }
  const bool invalid = run.status() == v1::STATUS_INVALID;
  (invalid ? *spdlog::default_logger() : details_)
      .log(run.status() == v1::STATUS_COMPLETE ? spdlog::level::info : spdlog::level::warn, "{} {}: {}{}",
           count(progress.runs_done + (invalid ? 1 : 0)), name_of(run), outcome, time_left());
  for (const v1::Notice& warning : warnings_of(run)) {
    // One with a size has other figures in each run, so it is told once for each point.
    if (warning.has_size() ? disturbed_.emplace(run.point(), warning.code()).second
                           : warned_.insert(warning.text()).second) {
      details_.warn("{}", warning.text());
    }
  }
}

}  // namespace discobench
