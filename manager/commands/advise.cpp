#include <algorithm>
#include <iterator>
#include <numeric>

#include "common/file.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/program/user_file.hpp"
#include "common/schema/groups.hpp"
#include "common/text.hpp"
#include "manager/advice/adviser.hpp"
#include "manager/campaign/campaign.hpp"
#include "manager/commands/captured_files.hpp"
#include "manager/commands/command.hpp"
#include "manager/commands/session.hpp"
#include "manager/points/points.hpp"
#include "manager/points/requests.hpp"
#include "manager/run/campaign_loop.hpp"
#include "manager/terminal/results.hpp"
#include "manager/terminal/status.hpp"
#include "monitor/analysis/advice/decision.hpp"

namespace discobench {
namespace advise_command {
namespace {

constexpr std::chrono::minutes usual_time(30);

/// As tcpdump and Wireshark name them, rotated or packed.
bool names_capture(const std::string& file) {
  const std::string name = lower_case(std::filesystem::path(file).filename().string());
  return !name.ends_with(".yaml") && !name.ends_with(".yml") &&
         (file == "-" || name.find(".pcap") != std::string::npos || name.find(".cap") != std::string::npos);
}

/// Writes the captured system into the folder, and makes that the session's campaign.
void take_capture(Session& session, const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "captured.yaml";
  if (!session.stored) {
    Monitor::check_unused(folder);
    const captures::Capture capture({session.file});
    const captures::Analysis analysis(capture);
    const captures::Selection selection = captures::select_processes(analysis, {});
    const captures::CapturedCampaign made =
        captures::campaign_of(analysis, selection, file, folder / "captured.json");
    std::filesystem::create_directories(folder);
    write_campaign(file, made);
    for (const std::string& warning : selection.warnings) {
      spdlog::warn("{}", warning);
    }
  }
  session.file = file.string();
}

/// The flag that `config` will ask for, in the usual layouts.
std::string address_flag(const v1::Settings& settings) {
  const std::string several = settings.servers() > 1 ? ",..." : "";
  switch (settings.discovery()) {
    case v1::DISCOVERY_SERVER:
      return fmt::format(" --address {}=ADDRESS{}", settings.has_router_qos() ? "router" : "server", several);
    case v1::DISCOVERY_HUB:
      return " --address hub=ADDRESS" + several;
    case v1::DISCOVERY_UNICAST:
      return " --address peer=ADDRESS,...";
    case v1::DISCOVERY_ROUTER_PER_HOST:
      return " --address router=ADDRESS,...";
    case v1::DISCOVERY_SERVER_PER_ROBOT:
      return group_count(settings) > 1 ? " --address server=ADDRESS,..." : "";
    default:
      return {};
  }
}

struct OutOfTime : std::exception {};

/// A run that is under way at the end may go on for a tenth of the time, since nothing of it would be kept.
void race(Adviser& adviser, Session& session, RunContext& context) {
  Monitor& monitor = context.monitor;
  const std::vector<v1::Run> before = monitor.store().runs(Attempts::all);
  const double time_s = monitor.campaign().advice().time_s();
  const Clock::time_point end =
      Clock::now() + to_duration(std::accumulate(
                         before.begin(), before.end(), time_s,
                         [](double left_s, const v1::Run& run) { return left_s - run.wall_time_s(); }));
  context.ends_by = end;
  context.tick = [end, time_s, tick = context.tick] {
    tick();
    if (Clock::now() > end + to_duration(time_s / 10)) {
      throw OutOfTime();
    }
  };
  try {
    for (run_campaign(context); adviser.advance(monitor.store().runs(), Seconds(end - Clock::now()).count());
         run_campaign(context)) {
      ResolvedCampaign& campaign = adviser.campaign();
      choose_domains(campaign, session.domains);
      context.lab.domains = campaign.domains;
      v1::Campaign stored = monitor.campaign();
      *stored.mutable_points() = campaign.record.points();
      *stored.mutable_documents() = campaign.record.documents();
      *stored.mutable_advice() = campaign.record.advice();
      monitor.update(stored);
    }
  } catch (const OutOfTime&) {
    spdlog::warn(
        "the time was up during a run, which is left out: `advise --resume` with a longer --time goes on");
  }
}

Action declare(CLI::App& command) {
  struct Options : Session {
    AdviceOptions own;
  };
  auto options = std::make_shared<Options>();
  command.description("Try the cures that apply to a system, and recommend one");
  command.add_option("CAMPAIGN", options->file,
                     "The system's YAML file, or a .pcap or .pcapng of it; --resume can do without");
  command
      .add_option_function<std::string>(
          "--time",
          [&time = options->own.time](const std::string& text) {
            time = parse_duration_flag("--time", text, 0, 604'800);
          },
          "The real time that all runs may take together; 30m by default")
      ->type_name("DURATION");
  add_repeatable(command, "--without", options->own.without, "CURE",
                 "Rule out a cure, as Zenoh; `schema cures` has their names");
  options->declare(command);
  return [options, &command] {
    options->begin(command);
    if (options->stored && !options->stored->has_advice()) {
      throw bad_input({"--resume"}, "these are the results of `run`", "go on with `run --resume`");
    }
    return advise(*options, options->own, command);
  };
}

const Command registered("advise", declare);

}  // namespace
}  // namespace advise_command

ExitStatus advise(Session& session, const AdviceOptions& options, const CLI::App& command) {
  using namespace advise_command;
  std::optional<TemporaryFolder> scratch;
  if (command.count("CAMPAIGN") > 0) {
    if (names_capture(session.file)) {
      session.out = session.folder_for(std::filesystem::path(session.file).stem().string()).string();
      take_capture(session, session.lab.dry_run && !session.stored ? scratch.emplace().path()
                                                                   : std::filesystem::path(session.out));
    }
    session.text = read_user_file(session.file);
  }
  std::vector<PointRequest> points = read_campaign(session.text, session.file, session.sets);
  for (PointRequest& point : points) {
    point.working_folder = session.working_folder;
  }
  Question question = question_in(points);
  question.without = session.stored ? ruled_out_in(session.stored->advice()) : std::vector<std::string>();
  std::ranges::copy(options.without, std::back_inserter(question.without));
  const bool is_local = !names_real_hosts(session.lab.lab);
  std::vector<PointRequest> largest;
  while (largest.size() < question.cases.size()) {
    largest.push_back(question.at(largest.size(), question.target));
  }
  const std::unique_ptr<Lab> lab = session.open(complete_requests(largest, is_local));

  const std::vector<v1::Host> hosts = describe_hosts(*lab);
  std::map<std::string, v1::Resolution> known;
  const Resolver resolver = [&](const std::string& testapp, const v1::Configuration& configuration) {
    const std::string asked = testapp + '\n' + configuration.SerializeAsString();
    return known.contains(asked) ? known[asked]
                                 : known[asked] = lab->agents.front().resolve(testapp, configuration);
  };
  const double time_s = options.time     ? Seconds(*options.time).count()
                        : session.stored ? session.stored->advice().time_s()
                                         : Seconds(usual_time).count();
  Adviser adviser(
      question,
      [&](const PointRequest& one) {
        return resolve_campaign(complete_requests({one}, is_local), hosts, resolver, lab->carries_frames());
      },
      time_s);
  if (time_s < adviser.least_time_s()) {
    throw bad_input({"--time"}, "this is too short to compare the system with one cure",
                    fmt::format("give at least {}s", adviser.least_time_s()));
  }
  if (session.stored) {
    adviser.recall(*session.stored);
  }
  ResolvedCampaign& campaign = adviser.campaign();
  v1::Campaign& record = campaign.record;
  session.stamp(record, *lab,
                Goals{.thresholds = points.front().goals->thresholds, .forecast = {question.target}});
  choose_domains(campaign, session.domains);

  const v1::Advice& advice = record.advice();
  const std::string summary =
      fmt::format("{} for {} {} on {}, from {} up, in at most {}",
                  count_of(std::ranges::count(advice.cures(), "", &v1::Advice::Cure::left_out) - 1, "cure"),
                  question.target, record.axes(1), record.lab(), advice.sizes(0), roughly(Seconds(time_s)));
  if (session.lab.dry_run) {
    session.announce(record, summary);
    print(draw_answer(costs_answer(record)));
    return ExitStatus::success;
  }
  session.settle_in(*lab, campaign);
  const std::unique_ptr<Monitor> monitor = session.conduct(
      campaign, *lab, command, summary, [&](RunContext& context) { race(adviser, session, context); });
  if (const Decision decision = decide(monitor->campaign(), monitor->store().runs()); decision.recommended) {
    const v1::Point& point = *decision.ranking[*decision.recommended].entrant.rungs.rbegin()->second.point;
    print(fmt::format("Its files: discobench config {} --where point={}{} --out deploy\n",
                      printable(shell_quoted(monitor->folder().string())), point.id(),
                      address_flag(point.settings())));
  }
  return ExitStatus::success;
}

}  // namespace discobench
