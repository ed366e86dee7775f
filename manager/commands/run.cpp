#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/program/user_file.hpp"
#include "common/text.hpp"
#include "manager/commands/command.hpp"
#include "manager/commands/session.hpp"
#include "manager/points/fit.hpp"
#include "manager/points/points.hpp"
#include "manager/points/requests.hpp"
#include "manager/run/campaign_loop.hpp"
#include "manager/run/estimate.hpp"
#include "manager/run/scheduler.hpp"
#include "manager/terminal/overview.hpp"
#include "manager/terminal/status.hpp"
#include "monitor/analysis/thresholds.hpp"
#include "monitor/results/warnings.hpp"

namespace discobench::run_command {
namespace {

ResolvedCampaign resolve_on(const Lab& lab, const std::vector<PointRequest>& requests,
                            const Session& session) {
  const std::vector<v1::Host> hosts = describe_hosts(lab);
  const Resolver resolver = [&](const std::string& testapp, const v1::Configuration& configuration) {
    return lab.agents.front().resolve(testapp, configuration);
  };
  check_largest(requests, hosts, resolver, lab.carries_frames());
  ResolvedCampaign campaign = resolve_campaign(requests, hosts, resolver, lab.carries_frames());
  v1::Campaign& record = campaign.record;
  if (std::ranges::none_of(record.points(), [&](const v1::Point& point) {
        return session.lab.dry_run ? is_planned(point) : point.skipped().empty();
      })) {
    throw bad_input({session.file}, "nothing can be run: " + record.points(0).skipped(),
                    is_planned(record.points(0))
                        ? "or leave `ros_distro` out, to run ROS 2's endpoints on this system's library"
                        : fmt::format("change the combination; docs/notices.md has its keys under `{}`",
                                      codes_cell(skips_of(record.points(0), {}))));
  }
  session.stamp(record, lab, *requests.front().goals);
  return campaign;
}

/// "6 runs of 2 points on local:7, in about 40 s and 1.20 GiB of memory".
std::string summary_of(const ResolvedCampaign& campaign, const Session& session) {
  const v1::Campaign& record = campaign.record;
  const std::unique_ptr<Scheduler> scheduler = make_scheduler(record);
  Outlook outlook(campaign);
  for (const v1::Run& run : session.stored ? Store::open(session.out).runs() : std::vector<v1::Run>()) {
    if (std::cmp_less_equal(run.point(),
                            record.points_size())) {  // Or else the resumption is about to be refused
      scheduler->learn(run);
      outlook.learn(run);
    }
  }
  const std::map<std::uint32_t, unsigned> pending = scheduler->pending();
  const std::string what =
      record.has_search()
          ? fmt::format("a search of {} for discovery within {} s,", count_of(record.points_size(), "point"),
                        format_number(record.search().budget_s()))
          : fmt::format("{} of {}", count_of(runs_planned(record, {}), "run"),
                        count_of(record.points_size(), "point"));
  return fmt::format("{} on {}, {} about {}, and up to {} of memory", what, record.lab(),
                     record.has_search() ? "which may take" : "to take", roughly(outlook.remaining(pending)),
                     format_bytes(outlook.memory_bytes(pending)));
}

ExitStatus status_of(const v1::Campaign& campaign, const std::vector<v1::Run>& runs) {
  const std::vector<Check> checks = check_thresholds(campaign, runs);
  if (std::ranges::any_of(checks, [](const Check& one) { return !one.met() && !one.undecided; })) {
    return ExitStatus::regression;
  }
  if (!campaign.has_search() && std::ranges::count(runs, v1::STATUS_INCOMPLETE, &v1::Run::status) > 0) {
    return ExitStatus::incomplete;
  }
  return std::ranges::any_of(checks, &Check::undecided) ? ExitStatus::inconclusive : ExitStatus::success;
}

ExitStatus run(Session& session, const CLI::App& command) {
  session.begin(command);
  if (session.stored && session.stored->has_advice()) {
    return advise(session, {}, command);
  }
  if (command.count("CAMPAIGN") > 0) {
    session.text = read_user_file(session.file);
  }
  std::vector<PointRequest> requests =
      expand_campaign(session.text, session.file, session.sets, !names_real_hosts(session.lab.lab));
  for (PointRequest& request : requests) {
    request.working_folder = session.working_folder;
  }
  const std::unique_ptr<Lab> lab = session.open(requests);
  ResolvedCampaign campaign = resolve_on(*lab, requests, session);
  choose_domains(campaign, session.domains);
  // A search's dry run shows what it skips. A sweep's shows even what does not fit, unless that takes long.
  if (campaign.record.has_search() || !is_quick_to_plan(campaign)) {
    check_fit(campaign);
  }
  const std::string summary = summary_of(campaign, session);
  if (session.lab.dry_run) {
    session.announce(campaign.record, summary);
    print(describe_plans(campaign) + "\nIn all: " + summary + ".\n");
  }
  check_fit(campaign);
  check_interrupt();
  if (session.lab.dry_run) {
    return ExitStatus::success;
  }
  session.settle_in(*lab, campaign);
  const std::unique_ptr<Monitor> monitor = session.conduct(campaign, *lab, command, summary, run_campaign);
  return status_of(monitor->campaign(), monitor->store().runs());
}

Action declare(CLI::App& command) {
  auto session = std::make_shared<Session>();
  command.description("Run a campaign");
  command.add_option("CAMPAIGN", session->file, "The campaign's YAML file; --resume can do without");
  session->declare(command);
  return [session, &command] { return run(*session, command); };
}

const Command registered("run", declare);

}  // namespace
}  // namespace discobench::run_command
