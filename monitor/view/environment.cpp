// The hosts, libraries, settings, overrides and files that the figures came from.
#include <fmt/format.h>

#include <set>

#include "common/program/program.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/view/parts.hpp"

namespace discobench {
namespace {

Answer hosts_of(const v1::Campaign& campaign) {
  Answer table{
      "Hosts",
      "Lab " + campaign.lab() + ". Hosts with the same machine number share one kernel, CPU and memory.",
      {"Host", "Machine", "CPU", "Cores", "CPU quota", "Memory", "Kernel", "Interface", "rmem_max",
       "wmem_max", "Agent"}};
  std::map<std::string, double> machines;
  for (const v1::Host& host : campaign.hosts()) {
    table.rows.push_back({host.name(), machines.emplace(host.machine(), machines.size() + 1).first->second,
                          host.cpu_model(), static_cast<double>(host.cores()),
                          host.has_cpu_quota_cores() ? to_text(host.cpu_quota_cores()) + " cores" : "none",
                          format_bytes(static_cast<double>(host.memory_bytes())), host.kernel(),
                          host.interface(), static_cast<double>(host.rmem_max_bytes()),
                          static_cast<double>(host.wmem_max_bytes()), host.agent_version()});
  }
  return table;
}

Answer libraries_of(const ViewSource& source) {
  Remarks builds;
  for (const PointSummary& summary : source.summaries) {
    const v1::Point& point = *summary.point;
    std::set<std::string> loaded;
    for (int group = 0; group <= point.group_libraries_size(); ++group) {
      const v1::Library& library = group == 0 ? point.library() : point.group_libraries(group - 1);
      loaded.insert(join({settings_of_group(point.settings(), group).middleware(), library.version(),
                          library.build_id(), library.openssl_version()},
                         "\n"));
    }
    std::ranges::for_each(loaded, [&](const std::string& build) { builds.add(build, point.id()); });
  }
  Answer table{"Libraries",
               fmt::format("Measured by discobench {}; this report is by discobench {}.",
                           source.campaign.version(), version()),
               {"middleware", "middleware_version", "middleware_build_id", "openssl_version", "points"}};
  for (const std::vector<Value>& row : builds.rows(0)) {
    const std::vector<std::string> cells = split(to_text(row[0]), '\n');
    table.rows.emplace_back(cells.begin(), cells.end()).push_back(row[1]);
  }
  return table;
}

Answer settings_of(const ViewSource& source) {
  Answer table{"Settings in force", "", {"Key", "Values"}};
  for (const Field* key : keys_of(source.campaign)) {
    std::set<Value> seen{Value{}};
    std::vector<std::string> texts;
    for (const PointSummary& summary : source.summaries) {
      if (const Value value = value_of(summary.point->settings(), key); seen.insert(value).second) {
        texts.push_back(to_text(value));
      }
    }
    if (!texts.empty()) {
      table.rows.push_back({column_of(key), join(texts, ", ")});
    }
  }
  return table;
}

}  // namespace

void add_environment(const ViewSource& source, v1::View& view) {
  const v1::Campaign& campaign = source.campaign;
  *view.add_environment() = table_of("host-table", hosts_of(campaign));
  *view.add_environment() = table_of("libraries", libraries_of(source));
  *view.add_environment() = table_of("settings", settings_of(source));

  Remarks overrides;
  std::vector<Remarks> documents(campaign.documents_size());
  for (const PointSummary& summary : source.summaries) {
    for (const std::string& set : campaign.sets()) {
      overrides.add("--set " + set, summary.point->id());
    }
    for (const std::string& text : summary.point->overrides()) {
      overrides.add(text, summary.point->id());
    }
    for (const std::uint32_t place : summary.point->documents()) {
      documents.at(place).add(campaign.documents(static_cast<int>(place)).name(), summary.point->id());
    }
  }
  *view.mutable_overrides() = table_of(
      "override-table",
      {"Overrides",
       "Where the command line departs from the campaign's file, and discobench from the QoS or the library.",
       {"Override", "Points"},
       overrides.rows(source.summaries.size())});
  view.mutable_overrides()->mutable_columns(0)->set_prose(true);
  view.add_documents()->set_title("The campaign's file");
  view.mutable_documents(0)->set_text(campaign.text());
  for (int place = 0; place < campaign.documents_size(); ++place) {
    const std::vector<std::string> titles = documents[place].lines(0);
    v1::View::Text& document = *view.add_documents();
    document.set_title(titles.empty() ? campaign.documents(place).name() : titles.front());
    document.set_text(campaign.documents(place).text());
  }
}

}  // namespace discobench
