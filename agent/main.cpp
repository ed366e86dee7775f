#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "agent/host/host.hpp"
#include "agent/host/systemd.hpp"
#include "agent/rpc/lab_service.hpp"
#include "agent/rpc/listener.hpp"
#include "agent/rpc/service.hpp"
#include "common/file.hpp"
#include "common/program/command_line.hpp"
#include "common/program/machine.hpp"
#include "common/program/program.hpp"

namespace discobench {
namespace {

/// The unit in deploy/ lets systemd wait six times as long.
constexpr int watchdog_period_ms = 10'000;

struct Options {
  std::string name = host_name();
  std::string interface;
  std::string folder;
  bool temporary = false;
  std::string listen;
  std::string credentials;
  std::string manager_timeout = "30s";
  bool once = false;
  std::string metrics;
  std::vector<std::string> testapps;
  std::vector<std::string> apps;
  std::vector<std::string> testapp_variables;
  std::string log_level = "info";
};

void declare(CLI::App& app, Options& options) {
  app.add_option("--folder", options.folder, "The only place where it writes")->required()->type_name("DIR");
  CLI::Option* listen =
      app.add_option("--listen", options.listen, "Listen on TCP, with mutual TLS, and not on DIR/agent.sock")
          ->type_name("ADDRESS:PORT");
  listen->needs(app.add_option("--credentials", options.credentials,
                               "Its file from `discobench credentials`; - for standard input")
                    ->type_name("FILE")
                    ->needs(listen));
  app.add_option("--manager-timeout", options.manager_timeout,
                 "How long a manager may be silent before its run is cleared; 30s by default")
      ->type_name("DURATION")
      ->needs(listen);
  app.add_flag("--once", options.once, "Print the port, serve one manager, and end")->needs(listen);
  app.add_flag("--temporary", options.temporary,
               "End when standard input closes, and remove the folder if it is empty");
  app.add_option("--name", options.name, "The host's name, unless the manager gives one");
  app.add_option("--interface", options.interface,
                 "The interface for DDS traffic, or its address, unless the manager gives one; "
                 "by default the one that leads to the manager");
  app.add_option("--metrics", options.metrics, "Serve Prometheus metrics here")->type_name("ADDRESS:PORT");
  app.add_option("--testapp", options.testapps, "Another test application")->type_name("NAME=PATH");
  app.add_option("--app", options.apps, "A program of your own to run as participants")
      ->type_name("NAME=COMMAND");
  app.add_option("--testapp-env", options.testapp_variables, "A variable for a test application")
      ->type_name("NAME:VAR=VALUE");
  app.add_option("--log-level", options.log_level, "What goes to standard error")->type_name("LEVEL");
}

/// Must come before any thread starts, so that all inherit the mask.
Descriptor catch_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(checked(signalfd(-1, &signals, SFD_CLOEXEC), "catch signals"));
}

void await_stop(const Descriptor& signals, bool with_stdin, const std::function<bool()>& abandoned) {
  std::array<pollfd, 2> sources{{{signals.get(), POLLIN}, {with_stdin ? STDIN_FILENO : -1, POLLIN}}};
  std::array<char, 256> ignored{};
  notify_systemd("READY=1");
  while (sources[0].revents == 0 && !abandoned() &&
         (sources[1].revents == 0 || read(STDIN_FILENO, ignored.data(), ignored.size()) > 0)) {
    notify_systemd("WATCHDOG=1");
    poll(sources.data(), sources.size(), watchdog_period_ms);
  }
}

TlsCredentials credentials_of(const Options& options) {
  return options.credentials == "-" ? parse_tls_credentials(read_all(STDIN_FILENO), "standard input")
                                    : read_tls_credentials(options.credentials);
}

Clock::duration manager_timeout_of(const Options& options) {
  const double seconds = parse_seconds(options.manager_timeout);
  if (seconds < 1 || seconds > 3600) {
    throw bad_input({"--manager-timeout"}, "the time is out of range", "give one from 1s to 3600s");
  }
  return to_duration(seconds);
}

ExitStatus serve(const Options& options) {
  log_to_stderr(options.log_level, log_file_pattern);
  auto log = std::make_shared<LogBuffer>();
  spdlog::default_logger()->sinks().push_back(log);
  const bool on_tcp = !options.listen.empty();
  if (!options.interface.empty()) {
    describe_interface(options.name, options.interface);
  } else if (!on_tcp) {
    throw bad_input("an agent on a Unix socket needs --interface", "or let it listen on TCP, with --listen");
  }
  const Clock::duration timeout = manager_timeout_of(options);
  const TlsCredentials credentials = on_tcp ? credentials_of(options) : TlsCredentials();
  const Descriptor signals = catch_stop_signals();
  raise_soft_limits();  // Each participant takes two of the agent's descriptors, and threads of the user's
  umask(077);
  const std::filesystem::path folder = std::filesystem::absolute(options.folder);
  std::filesystem::create_directories(folder);

  Reservation reservation({options.name, options.interface}, on_tcp);
  AgentService runs(
      {options.name, folder, configure_testapps(options.testapps, options.apps, options.testapp_variables),
       options.metrics},
      reservation, log);
  LabService lab(reservation, [&] {
    if (options.once) {
      kill(getpid(), SIGTERM);
    }
  });
  {
    const Listener listener = on_tcp ? Listener(options.listen, credentials, timeout, {&runs, &lab})
                                     : Listener(folder / "agent.sock", {&runs, &lab});
    if (options.once) {
      write_all(STDOUT_FILENO, fmt::format("discobench: port {}\n", listener.port()), "standard output");
    } else if (on_tcp) {
      spdlog::info("listening on port {}", listener.port());
    }
    // The manager may have to try two ways to reach it, and each may take its time.
    const auto deadline = Clock::now() + (4 * timeout) + std::chrono::seconds(20);
    await_stop(signals, options.temporary,
               [&] { return options.once && !lab.was_reserved() && Clock::now() > deadline; });
  }
  if (options.temporary) {
    rmdir(folder.c_str());
  }
  return ExitStatus::success;
}

}  // namespace
}  // namespace discobench

int main(int argc, char** argv) {
  using namespace discobench;
  return guarded_main([&] {
    CLI::App app("Runs discobench's test applications on one host, for a manager.", "discobench-agent");
    Options options;
    declare(app, options);
    return parse_command_line(app, argc, argv) ? serve(options) : ExitStatus::success;
  });
}
