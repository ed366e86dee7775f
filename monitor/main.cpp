#include <CLI/CLI.hpp>
#include <csignal>

#include "common/program/command_line.hpp"
#include "common/program/program.hpp"
#include "monitor/live/board.hpp"
#include "monitor/live/live_file.hpp"
#include "monitor/server/dashboard.hpp"

namespace discobench {
namespace {

ExitStatus serve(const std::filesystem::path& folder, const ListenAddress& address) {
  log_to_stderr("info");
  // Before any thread starts, so that all inherit the mask.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::string name = Store::open(folder).campaign().name();
  LiveReader reader(folder);
  Dashboard dashboard(address, "--listen");
  dashboard.serve(folder, [&] { return reader.read(); }, Dashboard::Until::told);
  spdlog::info("showing {}; Ctrl-C ends it", name);
  spdlog::info("dashboard: {}", dashboard.url());
  int number = 0;
  sigwait(&signals, &number);
  return ExitStatus::success;
}

}  // namespace
}  // namespace discobench

int main(int argc, char** argv) {
  using namespace discobench;
  return guarded_main([&] {
    CLI::App app("Serves the dashboard and /metrics of a results folder, also while it is being written.",
                 "discobench-monitor");
    std::string folder;
    ListenAddress address;
    app.add_option("DIR", folder, "The results folder")->required();
    app.add_option_function<std::string>(
           "--listen", [&](const std::string& text) { address = parse_listen_address(text, "--listen"); },
           "127.0.0.1:9470 by default, or the next free port")
        ->type_name("ADDRESS:PORT");
    return parse_command_line(app, argc, argv) ? serve(results_folder(folder), address) : ExitStatus::success;
  });
}
