// The dashboard and /metrics of one results folder. docs/monitor.md lists the routes.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include "common/units.hpp"
#include "monitor/results/store.hpp"
#include "monitor/server/http.hpp"
#include "proto/live.pb.h"

namespace discobench {

class Dashboard {
 public:
  /// Called from the server's threads.
  using LiveSource = std::function<v1::Live()>;

  /// Takes the port. Throws bad input, at `flag`, if it cannot.
  Dashboard(ListenAddress address, const std::string& flag);

  enum class Until : std::uint8_t { campaign_ends, told };

  void serve(std::filesystem::path folder, LiveSource live, Until until);
  /// Gives the pages that are open a moment to learn how the campaign ended. Without any, it does not wait.
  void await_last_looks();

  [[nodiscard]] std::string url() const { return server_.url(); }

 private:
  /// A text that is made from the stored results, when it is asked for and they have changed.
  class Digest {
   public:
    struct Edition {
      std::string revision;
      std::string text;
    };

    explicit Digest(std::string (*make)(const Store&)) : make_(make) {}
    std::shared_ptr<const Edition> latest(const std::filesystem::path& folder, const v1::Live& live);

   private:
    std::string (*make_)(const Store&);
    std::mutex mutex_;
    std::shared_ptr<const Edition> edition_;
    Clock::time_point next_edition_;
  };

  Reply route(const std::string& path, const HttpServer::Query& query);
  Reply state(const HttpServer::Query& query);
  void note_viewer(const std::string& viewer, bool has_seen_the_end);

  std::filesystem::path folder_;
  LiveSource live_;
  Until until_ = Until::told;
  Digest results_;
  Digest last_results_;  // With all that a page could otherwise ask for later
  Digest metrics_;
  std::mutex viewers_mutex_;
  std::condition_variable viewer_left_;
  std::map<std::string, Clock::time_point> viewers_;  // When each open page last asked
  HttpServer server_;                                 // Last, so that its threads end first
};

}  // namespace discobench
