#include <net/if.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "common/program/program.hpp"
#include "common/units.hpp"
#include "manager/commands/command.hpp"
#include "monitor/view/capture.hpp"
#include "monitor/watch/service.hpp"

namespace discobench::watch_command {
namespace {

struct Options {
  std::vector<std::string> captures;
  std::optional<std::string> interface;
  std::optional<std::string> dashboard;
  std::string out;
  std::string room = "1GB";
  std::string speed;
};

double figure_of(const std::string& flag, const std::string& text, double (*parse)(std::string_view),
                 const char* hint) {
  try {
    return parse(text);
  } catch (const Error& error) {
    throw bad_input({flag}, error.what(), hint);
  }
}

double speed_of(const Options& options, bool has_dashboard) {
  if (options.speed.empty()) {
    return has_dashboard ? 1 : infinity;
  }
  if (options.interface) {
    throw bad_input({"--speed"}, "it is for the replay of a capture", "leave it out");
  }
  const char* const hint = "write 1 for real time, 10 for ten times that, or max";
  const double speed =
      fold(options.speed) == "max" ? infinity : figure_of("--speed", options.speed, parse_number, hint);
  if (speed <= 0) {
    throw bad_input({"--speed"}, quote(options.speed) + " is no speed", hint);
  }
  return speed;
}

watch::Settings settings_of(const Options& options) {
  constexpr double least_room = 1e6;
  constexpr double most_room = 1e18;
  const char* const hint = "write a size such as 500MB or 2GB";
  const double room = figure_of("--room", options.room, parse_bytes, hint);
  if (room < least_room) {
    throw bad_input({"--room"}, quote(options.room) + " is less than 1 MB", hint);
  }
  return {.name = options.interface ? *options.interface : name_of_files(options.captures),
          .folder = options.out.empty() && options.interface ? "watch" : options.out,
          .room = static_cast<std::uintmax_t>(std::min(room, most_room)),
          .tell = [](bool is_grave, const std::string& line) {
            spdlog::log(is_grave ? spdlog::level::warn : spdlog::level::info, "{}", printable(line));
          }};
}

/// So that a slip shows now, and not on the day of the fault.
void prepare_folder(const std::filesystem::path& folder) {
  std::error_code fault;
  std::filesystem::create_directories(folder, fault);
  if (fault != std::errc::no_space_on_device && (fault || access(folder.c_str(), W_OK) != 0)) {
    throw bad_input({"--out"},
                    fmt::format("cannot save in {}: {}", quote(folder.string()),
                                fault ? fault.message() : errno_text(errno)),
                    "name a folder that you can write to");
  }
}

ExitStatus run_watch(const Options& options) {
  log_to_stderr("info");
  if (options.interface.has_value() == !options.captures.empty()) {
    throw bad_input(
        "name either an interface or a capture",
        options.interface ? "leave one of them out" : "write `--interface eth0`, or give a file to replay");
  }
  if (!options.interface && if_nametoindex(options.captures[0].c_str()) != 0 &&
      !std::filesystem::exists(options.captures[0])) {
    throw bad_input(quote(options.captures[0]) + " is an interface, and no file",
                    "put --interface before it");
  }
  std::optional<ListenAddress> address = ListenAddress{};
  if (options.dashboard) {
    address = fold(trim(*options.dashboard)) == "off"
                  ? std::nullopt
                  : std::optional(parse_listen_address(*options.dashboard, "--dashboard"));
  }
  const double speed = speed_of(options, address.has_value());
  const watch::Settings settings = settings_of(options);
  std::optional<watch::Interface> interface;
  if (options.interface) {
    interface.emplace(*options.interface);
  }
  watch::Service service(settings, address);
  if (!settings.folder.empty()) {
    prepare_folder(settings.folder);
  }
  catch_interrupts();
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // A limit on files' sizes is only another full disk
  try {
    if (interface) {
      spdlog::info("watching {}, and saving problems in {}; times are UTC, and Ctrl-C ends it",
                   quote(settings.name), quote(settings.folder.string()));
      spdlog::info(
          "it cannot see unicast between other hosts on a switch, endpoints that were announced before now, "
          "or frames that the kernel drops");
      service.listen(*interface);
    }
    service.replay(options.captures, speed);
    spdlog::info("the replay is over{}", address ? "; Ctrl-C ends the dashboard" : "");
    if (address) {
      watch::Service::linger();
    }
  } catch (const Error& error) {
    if (error.status() != ExitStatus::interrupted) {
      throw;
    }
  }
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description(
      "Listen to a live DDS network, show who is there, and save the packets of each problem");
  command.add_option("CAPTURE", options->captures,
                     "pcap or pcapng files to replay, in place of an interface");
  command.add_option("--interface", options->interface, "Where to listen; `any` is every interface")
      ->type_name("NAME");
  command
      .add_option("--dashboard", options->dashboard,
                  "Where the dashboard and /metrics are; 127.0.0.1:9470 by default, or the next free port")
      ->type_name("ADDRESS:PORT|off");
  command.add_option("--out", options->out, "Where to save; ./watch by default, and nowhere for a replay")
      ->type_name("DIR");
  command.add_option("--room", options->room, "The most that saved files take together; 1GB by default")
      ->type_name("SIZE");
  command.add_option("--speed", options->speed, "Of a replay; 1 by default, and max without a dashboard")
      ->type_name("FACTOR|max");
  return [options] { return run_watch(*options); };
}

const Command registered("watch", declare);

}  // namespace
}  // namespace discobench::watch_command
