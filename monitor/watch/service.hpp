// Runs a watch in real time, from an interface or from files, and serves its page and its metrics.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "monitor/server/http.hpp"
#include "monitor/watch/interface.hpp"

namespace discobench::watch {

/// Each of its loops ends by throwing at Ctrl-C, after saving what is still to be saved.
class Service {
 public:
  /// Takes the port, if there is an address. Throws bad input if it cannot.
  Service(Settings settings, const std::optional<ListenAddress>& address);

  [[noreturn]] void listen(Interface& interface);
  /// `speed` is 1 for real time, and may be infinite. Throws bad input as `analyze` does.
  void replay(const std::vector<std::string>& files, double speed);
  /// Goes on serving what the replay has left.
  [[noreturn]] static void linger();

 private:
  /// Lets a job have a tenth of the time at most.
  struct Pace {
    template <typename Job>
    void run(Job job);

    Clock::time_point next;
  };
  struct Published {
    std::string view;
    std::string metrics;
  };

  void tend(bool review);
  void publish();
  Reply route(const std::string& path);

  Watch watch_;
  Pace reviews_;
  Pace editions_;
  std::mutex mutex_;
  std::shared_ptr<const Published> published_;
  std::optional<HttpServer> server_;  // Last, so that its threads end first
};

}  // namespace discobench::watch
