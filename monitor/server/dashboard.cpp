#include "monitor/server/dashboard.hpp"

#include <fmt/format.h>
#include <google/protobuf/wrappers.pb.h>

#include <charconv>

#include "common/program/program.hpp"
#include "common/schema/keys.hpp"
#include "common/text.hpp"
#include "monitor/live/board.hpp"
#include "monitor/report/page.hpp"
#include "monitor/server/families.hpp"
#include "monitor/server/prometheus.hpp"
#include "monitor/view/timeline.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

/// A page asks each second, and less often while the machine is saturated.
constexpr auto viewer_life = 10s;
constexpr auto last_look_patience = 3s;
constexpr std::size_t max_viewers = 64;
constexpr const char* json_type = "application/json";

std::string text_in(const HttpServer::Query& query, const std::string& name) {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

std::uint32_t number_in(const HttpServer::Query& query, const std::string& name) {
  const std::string text = text_in(query, name);
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

std::shared_ptr<const Dashboard::Digest::Edition> Dashboard::Digest::latest(
    const std::filesystem::path& folder, const v1::Live& live) {
  const std::lock_guard lock(mutex_);
  // The file's time alone is too coarse to tell two quick changes apart.
  const std::string revision =
      fmt::format("{}.{}", std::filesystem::last_write_time(folder / results_file).time_since_epoch().count(),
                  live.changes());
  const auto began = Clock::now();
  const bool too_soon = live.state() == v1::Live::STATE_RUNNING && began < next_edition_;
  if (!edition_ || (edition_->revision != revision && !too_soon)) {
    edition_ = std::make_shared<const Edition>(Edition{revision, make_(Store::open(folder))});
    // The machine may be the lab too, so watching gets a twentieth of one core at most.
    next_edition_ = began + 20 * (Clock::now() - began);
  }
  return edition_;
}

Dashboard::Dashboard(ListenAddress address, const std::string& flag)
    : results_([](const Store& store) { return to_json(view_of(store, {.distributions = false}), true); }),
      last_results_([](const Store& store) { return to_json(view_of(store), true); }),
      metrics_(result_metrics),
      server_(std::move(address), flag) {}

void Dashboard::serve(std::filesystem::path folder, LiveSource live, Until until) {
  until_ = until;
  folder_ = std::move(folder);
  live_ = std::move(live);
  server_.start(
      [this](const std::string& path, const HttpServer::Query& query) { return route(path, query); });
}

Reply Dashboard::route(const std::string& path, const HttpServer::Query& query) {
  if (path == "/") {
    return {dashboard_page(), "text/html; charset=utf-8"};
  }
  if (path == "/api/state") {
    return state(query);
  }
  const auto asked_run = [&] {
    v1::Run run;
    run.set_id(number_in(query, "run"));
    run.set_attempt(number_in(query, "attempt"));
    return run;
  };
  if (path == "/api/timeline") {
    const Store store = Store::open(folder_);
    const std::vector<v1::Run> runs = store.runs(Attempts::last, asked_run().id());
    const auto timeline = runs.empty() || runs.front().id() != asked_run().id()
                              ? std::nullopt
                              : timeline_of(store, runs.front());
    return {"[" + (timeline ? to_json(*timeline, true) : "") + "]", json_type};
  }
  if (path == "/api/distribution") {
    std::vector<std::string> shares;
    for (const v1::HostShare& share : distribution_of(Store::open(folder_), asked_run())) {
      shares.push_back(to_json(share, true));
    }
    return {"[" + join(shares, ",") + "]", json_type};
  }
  if (path == "/metrics") {
    const v1::Live live = live_();
    return {live_metrics(live) + metrics_.latest(folder_, live)->text, Families::content_type};
  }
  return {.body = "There is no such page.\n", .status = 404};
}

Reply Dashboard::state(const HttpServer::Query& query) {
  const v1::Live live = live_();
  const std::string viewer = text_in(query, "viewer");
  note_viewer(viewer, false);
  const bool closing = until_ == Until::campaign_ends && live.state() != v1::Live::STATE_RUNNING;
  const auto results = (closing ? last_results_ : results_).latest(folder_, live);
  const bool known = !closing && text_in(query, "revision") == results->revision;
  google::protobuf::StringValue folder;
  folder.set_value(printable(shell_quoted(std::filesystem::absolute(folder_).string())));
  Reply reply{fmt::format(R"({{"folder":{},"live":{},"closing":{},"revision":"{}","results":{}}})",
                          to_json(folder), to_json(live, true), closing, results->revision,
                          known ? "null" : std::string_view(results->text)),
              json_type};
  if (closing) {
    reply.delivered = [this, viewer] { note_viewer(viewer, true); };
  }
  return reply;
}

void Dashboard::note_viewer(const std::string& viewer, bool has_seen_the_end) {
  const std::lock_guard lock(viewers_mutex_);
  std::erase_if(viewers_, [&](const auto& one) {
    return one.first == viewer || Clock::now() - one.second > viewer_life;
  });
  if (!viewer.empty() && !has_seen_the_end && viewers_.size() < max_viewers) {
    viewers_[viewer] = Clock::now();
  }
  viewer_left_.notify_all();
}

void Dashboard::await_last_looks() {
  note_viewer({}, true);
  std::unique_lock lock(viewers_mutex_);
  if (viewers_.empty()) {
    return;
  }
  lock.unlock();
  try {
    last_results_.latest(folder_, live_());  // Our own work is not taken out of their time
  } catch (const std::exception& error) {
    spdlog::debug("{}", error.what());  // A page that asks is told
  }
  lock.lock();
  viewer_left_.wait_for(lock, last_look_patience, [&] { return viewers_.empty(); });
}

}  // namespace discobench
