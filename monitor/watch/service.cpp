#include "monitor/watch/service.hpp"

#include <cmath>
#include <thread>

#include "common/error.hpp"
#include "common/program/program.hpp"
#include "common/schema/keys.hpp"
#include "monitor/captures/frames/files.hpp"
#include "monitor/report/page.hpp"
#include "monitor/server/families.hpp"
#include "monitor/watch/metrics.hpp"
#include "monitor/watch/view.hpp"

namespace discobench::watch {
namespace {

constexpr auto shortest_period = std::chrono::milliseconds(250);
constexpr auto nap = std::chrono::milliseconds(50);
/// By the capture's own time, so that a replay at full speed finds the same on every machine.
constexpr std::int64_t longest_unreviewed_ns = 10 * captures::second_ns;

}  // namespace

template <typename Job>
void Service::Pace::run(Job job) {
  if (const Clock::time_point began = Clock::now(); began >= next) {
    job();
    next = began + std::max<Clock::duration>(shortest_period, 10 * (Clock::now() - began));
  }
}

Service::Service(Settings settings, const std::optional<ListenAddress>& address)
    : watch_(std::move(settings)) {
  if (address) {
    server_.emplace(*address, "--dashboard");
  }
}

void Service::publish() {
  if (!server_) {
    return;
  }
  auto edition =
      std::make_shared<const Published>(Published{to_json(view_of(watch_), true), metrics_of(watch_)});
  const std::lock_guard lock(mutex_);
  if (std::exchange(published_, std::move(edition)) == nullptr) {
    server_->start(
        [this](const std::string& path, const HttpServer::Query& /*query*/) { return route(path); });
    spdlog::info("dashboard: {}", server_->url());
  }
}

Reply Service::route(const std::string& path) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Published> edition = published_;
  lock.unlock();
  if (path == "/") {
    return {watch_page(), "text/html; charset=utf-8"};
  }
  if (path == "/api/state") {
    return {edition->view, "application/json"};
  }
  if (path == "/metrics") {
    return {edition->metrics, Families::content_type};
  }
  return {.body = "There is no such page.\n", .status = 404};
}

void Service::tend(bool review) {
  if (review) {
    reviews_.run([this] { watch_.review(); });
  }
  editions_.run([this] { publish(); });
  try {
    check_interrupt();
  } catch (const Error&) {
    watch_.stop();
    throw;
  }
}

void Service::listen(Interface& interface) {
  for (;;) {
    interface.feed(watch_);
    tend(true);
  }
}

void Service::replay(const std::vector<std::string>& files, double speed) {
  const bool paced = std::isfinite(speed);
  std::optional<Clock::time_point> began;
  watch_.reception.state = Reception::State::replaying;
  watch_.capture().faults = captures::read_frames(files, [&](const captures::Frame& frame) {
    while (paced && began) {
      const double ahead_s = captures::to_seconds(frame.at_ns - watch_.capture().began_unix_ns) -
                             (Seconds(Clock::now() - *began).count() * speed);
      if (ahead_s <= 0) {
        break;
      }
      watch_.advance(frame.at_ns - std::llround(ahead_s * captures::second_ns));
      tend(true);
      std::this_thread::sleep_for(std::min<Seconds>(nap, Seconds(ahead_s / speed)));
    }
    began = began ? began : Clock::now();
    watch_.add(frame);
    if (watch_.is_unreviewed_for(longest_unreviewed_ns)) {
      watch_.review();
    }
    tend(paced);
  });
  watch_.finish();
  watch_.capture().require_rtps(files);
  publish();
}

void Service::linger() {
  for (;;) {
    check_interrupt();
    std::this_thread::sleep_for(nap);
  }
}

}  // namespace discobench::watch
