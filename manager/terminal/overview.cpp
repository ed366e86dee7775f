#include "manager/terminal/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/program/program.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "manager/plan/limits.hpp"
#include "manager/plan/plan.hpp"
#include "manager/plan/targets.hpp"
#include "manager/points/values/model_keys.hpp"
#include "manager/run/schedule.hpp"
#include "manager/terminal/layout.hpp"
#include "monitor/analysis/search.hpp"
#include "monitor/view/remarks.hpp"

namespace discobench {
namespace {

std::string describe_placement(const Plan& plan, const v1::Settings& settings, const v1::Campaign& campaign) {
  struct Load {
    std::size_t participants = 0;
    std::size_t launchers = 0;
    std::size_t servers = 0;
    std::size_t writers = 0;
    std::size_t readers = 0;
    std::set<std::uint32_t> processes;
    std::set<std::string> groups;
    std::string computer;
  };
  std::vector<Load> loads(plan.hosts);
  for (const PlannedParticipant& planned : plan.participants) {
    if (plan.step_in(planned.phase) != nullptr) {
      continue;
    }
    Load& load = loads[planned.host];
    ++(planned.participant.server() ? load.servers : planned.launches ? load.launchers : load.participants);
    if (!planned.participant.server()) {
      load.processes.insert(planned.process);
      if (has_computers(settings) && !planned.computer.empty()) {
        load.computer = fmt::format("{} of robot {}", planned.computer, planned.robot);
      }
      load.groups.insert(group_name(settings, planned.group));
    }
    for (const v1::Endpoint& endpoint : planned.participant.endpoints()) {
      ++(endpoint.writer() ? load.writers : load.readers);
    }
  }
  Table table;
  for (const Load& load : loads) {
    const v1::Host& host = campaign.hosts(static_cast<int>(table.rows.size()));
    table.row()
        .add("host", as::text, host.name())
        .add("participants", as::text,
             (load.launchers > 0 ? count_of(load.launchers, "launcher") : "") +
                 (load.launchers > 0 && load.participants > 0 ? " and " : "") +
                 (load.launchers == 0 || load.participants > 0 ? count_of(load.participants, "participant")
                                                               : "") +
                 (load.processes.size() < load.participants
                      ? fmt::format(" in {} process{}", load.processes.size(),
                                    load.processes.size() == 1 ? "" : "es")
                      : "") +
                 (settings.groups().empty() || load.groups.empty()
                      ? ""
                      : " (" + join({load.groups.begin(), load.groups.end()}, ", ") + ")"))
        .add("writers", as::text, load.launchers > 0 ? "" : count_of(load.writers, "writer"))
        .add("readers", as::text, load.launchers > 0 ? "" : count_of(load.readers, "reader"))
        .add("servers", as::text, load.servers > 0 ? count_of(load.servers, "server") : "")
        .add("computer", as::text, load.computer);
  }
  return lay_out(table, {.indent = 4, .headings = false, .blank = ""});
}

std::string describe_scenario(const Plan& plan, std::span<const v1::Host> hosts) {
  std::string text;
  for (const PlannedParticipant& planned : plan.participants) {
    if (const v1::Participant& one = planned.participant; one.has_probe()) {
      text += fmt::format("    the probe is {} by participant {} on {}\n",
                          one.probe().interval_ns() > 0 ? "sent" : "answered", one.index(),
                          hosts[planned.host].name());
    }
  }
  for (const PlannedStep& planned : plan.steps) {
    if (const v1::Step& step = planned.step; planned.cycle.number == 1 || !step.has_for_s()) {
      const std::string victims = describe_victims(plan, hosts, planned);
      text += fmt::format("    {}: {}{}{}\n", plan.phases[planned.phase].name(), describe(step),
                          step.has_for_s() && step.times() > 1 ? fmt::format(", {} times", step.times()) : "",
                          victims.empty() ? "" : ": " + victims);
    }
  }
  return text;
}

/// The first and the last point that each series of a search can run; its first, if it can run none.
std::set<const v1::Point*> ends_of_search(const v1::Campaign& campaign) {
  std::set<const v1::Point*> ends;
  for (const Series& series : series_of(campaign)) {
    const std::vector<Trial> trials = trials_of(series, {}, {});
    ends.insert(trials.empty() ? series.points.front() : trials.front().point);
    ends.insert(trials.empty() ? series.points.front() : trials.back().point);
  }
  return ends;
}

}  // namespace

std::vector<std::string> notes_on(const v1::Campaign& campaign) {
  Remarks remarks;
  for (const v1::Point& point : campaign.points()) {
    if (!point.skipped().empty()) {
      remarks.add("skipped: " + point.skipped(), point.id());
      continue;
    }
    for (const std::string& text : texts_of(overrides_of(point))) {
      remarks.add("override: " + text, point.id());
    }
  }
  std::vector<std::string> lines = remarks.brief_lines(campaign.points_size());
  if (const auto limited = std::ranges::find_if(campaign.hosts(), &v1::Host::has_cpu_quota_cores);
      limited != campaign.hosts().end()) {
    lines.push_back(fmt::format("{} has a CPU quota of {} cores", limited->name(),
                                format_number(limited->cpu_quota_cores())));
  }
  return lines;
}

std::vector<std::string> warnings_on(const v1::Campaign& campaign) {
  Remarks remarks;
  for (const v1::Point& point : campaign.points()) {
    for (const std::string& text : texts_of(warnings_of(point))) {
      remarks.add(text, point.id());
    }
  }
  std::vector<std::string> lines = remarks.brief_lines(campaign.points_size());
  const std::vector<std::string> of_campaign = texts_of(warnings_of(campaign));
  lines.insert(lines.begin(), of_campaign.begin(), of_campaign.end());
  return lines;
}

std::string describe_plans(const ResolvedCampaign& campaign) {
  const v1::Campaign& record = campaign.record;
  const std::vector<v1::Host> hosts(record.hosts().begin(), record.hosts().end());
  const std::vector<const Field*> axes = axes_of(record);
  const std::set<const v1::Point*> ends = ends_of_search(record);
  std::string text;
  for (const v1::Point& point : record.points()) {
    if (record.has_search() && !ends.contains(&point)) {
      continue;
    }
    check_interrupt();
    text += fmt::format("point {}: {}\n", point.id(), describe(point.settings(), axes));
    if (!point.skipped().empty()) {
      text += "    skipped: " + point.skipped() + "\n";
    }
    if (!is_planned(point)) {
      continue;
    }
    const PointSetup& setup = campaign.setup(point.id());
    const Plan plan = setup.plan(point.settings(), hosts);
    const std::uint64_t memory =
        plan.participants.size() * estimated_memory(point.settings(), setup.footprint);
    text += fmt::format(
        "    {} {}, {}; {}; estimated memory {}\n{}", point.library().vendor(), point.library().version(),
        count_of(plan.domains.size(), "domain"),
        has_any_launcher(point.settings())
            ? "only a run shows the launchers' matches"
            : fmt::format("{} expected matches ({} writer-reader pairs)", plan.matches, plan.matches / 2),
        format_bytes(static_cast<double>(memory)), describe_placement(plan, point.settings(), record));
    if (!is_exchange(point.settings().test())) {
      text += "    " +
              describe(point.settings(), {find_key("domain"), find_key("discovery"), find_key("transport"),
                                          find_key("qos"), find_key("composition")}) +
              (point.settings().loss() > 0 ? " " + describe(point.settings(), {find_key("loss")}) : "") +
              "\n";
    }
    if (const std::string model = describe(point.settings(), model_keys()); !model.empty()) {
      text += "    " + model + "\n";
    }
    for (int place = 0; const v1::Settings& group : point.settings().groups()) {
      const v1::Library& library = point.group_libraries(place++);
      text += fmt::format(
          "    the group {}: {} {}, {}\n", group.name(), library.vendor(), library.version(),
          replace_all(describe(group, keys_of(v1::TEST_DISCOVERY)), "name=" + group.name() + " ", ""));
    }
    text += describe_scenario(plan, hosts);
    if (is_modelled(point.settings())) {
      text += "    modelled, on the lockstep clock\n";
    }
    for (const std::string& warning : texts_of(warnings_of(point))) {
      text += "    warning: " + warning + "\n";
    }
  }
  if (record.has_search()) {
    return text +
           "\nThese are the smallest and the largest size that each series can try. The search starts at the "
           "smallest,\nand what it tries next depends on what it finds.\n";
  }
  Table runs;
  for (const v1::Run& run : make_schedule(record)) {
    check_interrupt();
    const v1::Point& point = point_of(record, run);
    runs.row()
        .add("run", as::number, run.id())
        .add("point", as::number, run.point())
        .add("repetition", as::number, run.repetition())
        .add("settings", as::text,
             describe(point.settings(), axes) + (point.skipped().empty() ? "" : "  (skipped)"));
  }
  return text + "\n" + lay_out(runs);
}

}  // namespace discobench
