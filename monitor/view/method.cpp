#include "monitor/view/method.hpp"

#include "common/text.hpp"
#include "monitor/view/remarks.hpp"
#include "proto/participant.hpp"

namespace discobench {
namespace {

/// Under its heading.
using Statements = std::vector<std::pair<std::string, std::string>>;

void state_run(const v1::Settings& settings, Statements& all) {
  const auto add = [&](const char* text) { all.emplace_back("A run", text); };
  add(shares_processes(settings)
          ? "Participants share processes, whose bytes, CPU time and memory are counted once"
          : "Each participant is a process of its own");
  add(has_any_app(settings)
          ? "An app is launched at its start, and all others are loaded first and stay silent"
          : "All are loaded first and stay silent");
  add(settings.stagger() > 0 ? "They start one process after another, `stagger` apart"
                             : "They start at an instant that the hosts have agreed on");
  add(settings.steps().empty()
          ? "Nobody leaves until all are complete or the time is up"
          : "The scenario's steps follow once all are complete, each when the last has recovered");
}

void state_completion(const v1::Settings& settings, Statements& all) {
  all.emplace_back(
      "Complete",
      is_by_wire(settings)
          ? "A participant is complete when the wire shows that it knows all the others, and that "
            "all announcements of endpoints between them are acknowledged"
          : "A participant is complete when each of its endpoints is matched with exactly those that "
            "the plan gives it, and it has authenticated its peers if the run is secure");
  all.emplace_back("Complete",
                   "A run is complete when all of it took place, and every participant is complete and still "
                   "has its matches at the end");
  all.emplace_back(
      "Discovery time",
      has_any_app(settings)
          ? "For an app, from its launch until the last new announcement reached it. Loading the "
            "program is inside it"
          : "From a participant's scheduled start until it is complete. Starting the process is "
            "outside it; enabling the participant is inside");
  all.emplace_back("Discovery time", "The maximum is the last participant's");
}

void state_costs(const v1::Settings& settings, Statements& all) {
  const auto add = [&](const char* text) { all.emplace_back("Bytes and CPU", text); };
  add("What a process's sockets sent and received, and the CPU time that it used, until it was complete");
  for (std::uint32_t group = 0; group < group_count(settings); ++group) {
    const v1::Transport transport = settings_of_group(settings, group).transport();
    add(is_tcp(transport)
            ? "Over TCP the bytes are payload, without TCP's acknowledgements and retransmissions"
            : "The bytes are UDP payload, and one multicast is one send and many receives");
    if (transport == v1::TRANSPORT_UDP4_PLUS_SHM) {
      add("What goes through shared memory is not counted");
    }
  }
  all.emplace_back(
      "Memory",
      "Each process's resident, proportional and private size, read at the end of the run before "
      "it is stopped");
  if (!settings.steps().empty()) {
    all.emplace_back("Steps",
                     "Detection counts from a step's action, and recovery from its return. A step's matches, "
                     "bytes and CPU time are totals over all participants");
  }
}

Statements statements_on(const v1::Settings& settings) {
  Statements all;
  if (settings.test() == v1::TEST_LATENCY) {
    all.emplace_back("Latency",
                     "Half the round trip of a full-size sample, on the sender's clock, after the warm-up. A "
                     "percentile with too few samples is left empty");
  } else if (settings.test() == v1::TEST_THROUGHPUT) {
    all.emplace_back("Throughput",
                     "The samples and their payload that reach the receiver each second, after the warm-up");
    all.emplace_back("Throughput",
                     settings.burst_interval() > 0
                         ? "The sender is paced, so the figure is at most the rate that it offers"
                         : "The sender writes as fast as it can");
    all.emplace_back(
        "Best over bursts",
        "Of the points that differ only in `burst` and `burst_interval`, the one with the most Mbit/s");
  } else {
    state_run(settings, all);
    state_completion(settings, all);
    state_costs(settings, all);
    all.emplace_back("Statistics", "A run gives the minimum, median and maximum over what each chart names");
  }
  all.emplace_back(
      "Statistics",
      "A point gives the median over its runs. An incomplete run ranks as the slowest, so a point "
      "has a time or a rate only when most of its runs completed");
  all.emplace_back(
      "Statuses",
      "An incomplete run timed out, crashed or lost its matches, which is a finding. An invalid run "
      "is the lab's fault, and counts for nothing. A saturated run had a host with no CPU time to "
      "spare, so it measures that host too");
  if (is_slowed(settings)) {
    all.emplace_back(
        "Slowed",
        "With a slowdown of K, the participants' clocks run K times slower than real time, and their "
        "times are read from those clocks. They are shown apart from real ones");
  } else if (is_modelled(settings)) {
    all.emplace_back(
        "Modelled",
        "The participants' clock advanced only as each host used its stated cores, so that they ran as on "
        "those. The model leaves out caches and the cost of interrupts");
  }
  return all;
}

}  // namespace

std::string spread_over(const Metric& metric, const v1::Campaign& campaign) {
  const bool by_process =
      metric.options.clock() != v1::Metric::DURATION && cost_bearer(campaign) == "process";
  switch (metric.over) {
    case Over::measured:
    case Over::group:
      return by_process ? "process" : "participant";
    case Over::joiners:
      return by_process ? "joining process" : "late joiner";
    case Over::servers:
      return "server";
    case Over::steps:
      return "step";
    default:
      return "";
  }
}

void add_method(const ViewSource& source, v1::View& view) {
  std::vector<std::string> headings;
  std::map<std::string, Remarks> texts;
  std::size_t points = 0;
  for (const PointSummary& summary : source.summaries) {
    if (summary.skipped()) {
      continue;
    }
    ++points;
    for (const auto& [heading, text] : statements_on(summary.point->settings())) {
      if (!texts.contains(heading)) {
        headings.push_back(heading);
      }
      texts[heading].add(text, summary.point->id());
    }
  }
  for (const std::string& heading : headings) {
    v1::View::Text& entry = *view.add_method();
    entry.set_title(heading);
    entry.set_text(join(texts[heading].lines(points), ". ") + ".");
  }
}

}  // namespace discobench
