#include "manager/commands/lab_report.hpp"

#include <fmt/format.h>

#include "common/program/program.hpp"
#include "common/schema/hosts.hpp"
#include "common/text.hpp"
#include "manager/commands/lab_options.hpp"
#include "manager/lab/checks.hpp"
#include "manager/lab/network_checks.hpp"
#include "manager/terminal/layout.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;

void add_line(DoctorReport& report, const char* verdict, const std::string& check, const std::string& text) {
  report.text += fmt::format("{:9}{:15}{}\n", verdict, check, printable(text));
}

void add(DoctorReport& report, const std::string& check, const Problems& problems,
         const std::string& if_well) {
  if (problems.empty()) {
    add_line(report, "ok", check, if_well);
  }
  for (std::size_t index = 0; index < problems.size(); ++index) {
    const Problem& problem = problems[index];
    ++(problem.fatal ? report.errors : report.warnings);
    add_line(report, problem.fatal ? "error" : "warning", check, problem.text);
    if (!problem.fix.empty() && (index + 1 == problems.size() || problems[index + 1].fix != problem.fix)) {
      add_line(report, "", "", "fix: " + problem.fix);
    }
  }
}

std::string table_of(Hosts hosts, const std::vector<double>& clock_errors_s, const ProbeAnswers& probes) {
  Table table;
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    const v1::Host& host = hosts[index];
    table.row()
        .add("host", as::text, host.name())
        .add("interface", as::text, host.interface())
        .add("address", as::text, host.address4().empty() ? host.address6() : host.address4())
        .add("cores", as::figure, host.cores())
        .add("load", as::percent,
             probes.empty() ? Cell() : Cell(std::round(probes[index].cpu_busy_percent())))
        .add("free memory", as::bytes,
             only_if(host.memory_available_bytes() > 0, host.memory_available_bytes()))
        .add("free threads", as::figure, host.threads_available())
        .add("descriptors", as::figure, host.descriptor_limit())
        .add("rmem_max", as::bytes, only_if(host.rmem_max_bytes() > 0, host.rmem_max_bytes()))
        .add("clock error", as::seconds, clock_errors_s[index]);
  }
  return lay_out(table, {.blank = "?"}) + "\n";
}

/// IPv6 beside IPv4 matters only to `transport: udp6`.
void add_second_family(DoctorReport& report, const Lab& lab, Hosts hosts, std::uint32_t domain) {
  Problems problems = check_network(lab, hosts, {hosts.size(), hosts.size(), true, domain}).unmet;
  for (Problem& problem : problems) {
    problem.fatal = false;
  }
  add(report, "IPv6", problems, "unicast and multicast pass");
}

void check_hosts(DoctorReport& report, const Lab& lab, const DoctorOptions& options) {
  const std::vector<v1::Host> hosts = describe_hosts(lab);
  const std::vector<double> clocks = clock_errors_s(lab, options.lab.host_timeout);
  add(report, "versions", check_versions(hosts, version()), "discobench " + version());
  add(report, "libraries", check_libraries(hosts), middlewares_of(hosts.front()));
  add(report, "machines", check_machines(hosts), "each host has its own");
  add(report, "clocks", check_clocks(hosts, clocks),
      "known to within " + format_seconds(std::ranges::max(clocks)));
  add(report, "buffers", check_buffers(hosts), "no limit is below what the benchmark QoS asks for");
  add(report, "limits", check_resources(hosts),
      "threads, descriptors and memory for hundreds of participants");
  add(report, "CPU quotas", check_quotas(hosts), "none");

  const bool ipv6 = !all_have_address(hosts, false);
  Problems addresses = check_addresses(hosts);
  if (addresses.empty() && !all_have_address(hosts, ipv6)) {
    addresses.push_back({true, "some hosts have only IPv4, and others only IPv6",
                         "name interfaces on one network, with --interface or discobench_interface"});
  }
  add(report, "addresses", addresses, "each host has its own");
  ProbeAnswers probes;
  if (addresses.empty()) {
    const Seconds listening = options.lab.listen_for.value_or(usual_listening);
    auto occupied = std::async(std::launch::async, [&] { return lab.occupied_domains(); });
    probes = probe_hosts(lab, hosts, ipv6, options.domain, listening);
    const std::string passes =
        hosts.size() == 1 ? "there is no other host" : "passes between all hosts, both ways";
    add(report, "unicast", check_unicast(hosts, probes), passes);
    add(report, "multicast", check_multicast(hosts, probes), passes);
    if (!ipv6 && hosts.size() > 1 && all_have_address(hosts, true)) {
      add_second_family(report, lab, hosts, options.domain);
    }
    add(report, "load", check_load(hosts, probes), "no other work to speak of");
    add(report, "foreigners", check_foreigners(occupied.get(), options.domain),
        fmt::format("no participant of domain {} was heard in {}", options.domain,
                    format_seconds(listening.count())));
  } else {
    add_line(report, "skipped", "network", "unicast, multicast, load and foreigners need the addresses");
  }
  report.text.insert(0, table_of(hosts, clocks, probes));
}

}  // namespace

DoctorReport check_lab(DoctorOptions options) {
  options.lab.keep_going = true;
  const std::unique_ptr<Lab> lab = open_lab(options.lab);
  Problems absent;
  for (const Error& error : lab->absent) {
    absent.push_back({true, error.located_cause(), error.hint()});
  }
  for (const v1::Notice& warning : lab->warnings) {
    absent.push_back({false, warning.text()});
  }
  DoctorReport report;
  add(report, "reachability", absent, "every agent of " + lab->label + " answers");
  if (!lab->agents.empty()) {
    check_hosts(report, *lab, options);
  }
  report.text +=
      fmt::format("\n{}, {}\n", count_of(report.errors, "error"), count_of(report.warnings, "warning"));
  return report;
}

std::string describe_inventory(const Inventory& inventory) {
  Table table;
  for (const InventoryHost& host : inventory.hosts) {
    table.row()
        .add("host", as::text, host.name)
        .add("address", as::text, host.local ? "(local)" : host.address)
        .add("user", as::text, host.user)
        .add("ssh port", as::number, only_if(host.ssh_port > 0, host.ssh_port))
        .add("interface", as::text, host.interface)
        .add("agent port", as::number, only_if(host.agent_port > 0, host.agent_port));
  }
  return lay_out(table);
}

}  // namespace discobench
