#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "agent/service.hpp"
#include "common/command_line.hpp"
#include "common/descriptor.hpp"
#include "common/log.hpp"

namespace discobench {
namespace {

constexpr int max_message_bytes = 256 << 20;

struct Options {
  std::string name;
  std::string interface;
  std::string folder;
  bool temporary = false;
  std::string metrics;
  std::vector<std::string> testapps;
  std::vector<std::string> testapp_variables;
  std::string log_level = "info";
};

void declare(CLI::App& app, Options& options) {
  app.add_option("--name", options.name, "The host's name in results")->required();
  app.add_option("--interface", options.interface, "The interface for DDS traffic, or its address")
      ->required();
  app.add_option("--folder", options.folder, "Where it keeps its socket, agent.sock, and its runs' files")
      ->required();
  app.add_flag("--temporary", options.temporary,
               "End when standard input closes, and remove the folder if it is empty");
  app.add_option("--metrics", options.metrics, "Serve Prometheus metrics here")->type_name("ADDRESS:PORT");
  app.add_option("--testapp", options.testapps, "Another test application")->type_name("NAME=PATH");
  app.add_option("--testapp-env", options.testapp_variables, "A variable for a test application")
      ->type_name("NAME:VAR=VALUE");
  app.add_option("--log-level", options.log_level, "What goes to standard error")->type_name("LEVEL");
}

/// Each participant takes two descriptors of the agent's, and threads of the user's.
void raise_soft_limits() {
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_NPROC}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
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

void await_stop(const Descriptor& signals, bool with_stdin) {
  std::array<pollfd, 2> sources{{{signals.get(), POLLIN}, {with_stdin ? STDIN_FILENO : -1, POLLIN}}};
  std::array<char, 256> ignored{};
  while (sources[0].revents == 0 &&
         (sources[1].revents == 0 || read(STDIN_FILENO, ignored.data(), ignored.size()) > 0)) {
    poll(sources.data(), sources.size(), -1);
  }
}

ExitStatus serve(const Options& options) {
  log_to_stderr(options.log_level, log_file_pattern);
  auto log = std::make_shared<LogBuffer>();
  spdlog::default_logger()->sinks().push_back(log);
  const Descriptor signals = catch_stop_signals();
  raise_soft_limits();
  umask(077);
  const std::filesystem::path folder = std::filesystem::absolute(options.folder);
  std::filesystem::create_directories(folder);

  AgentService service({options.name, options.interface, folder,
                        configure_testapps(options.testapps, options.testapp_variables), options.metrics},
                       log);
  const std::filesystem::path socket = folder / "agent.sock";
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort("unix:" + socket.string(), grpc::InsecureServerCredentials())
          .SetMaxReceiveMessageSize(max_message_bytes)
          .RegisterService(&service)
          .BuildAndStart();
  if (!server) {
    throw failure("cannot listen on " + socket.string(), "a socket's path may be 107 bytes long at most");
  }
  await_stop(signals, options.temporary);
  server->Shutdown(std::chrono::system_clock::now());
  unlink(socket.c_str());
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
