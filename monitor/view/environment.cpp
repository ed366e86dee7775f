#include "monitor/view/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/program/program.hpp"
#include "common/schema/hosts.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "monitor/table/card.hpp"
#include "monitor/view/remarks.hpp"
#include "monitor/view/words.hpp"

namespace discobench {
namespace {

Table hosts_of(const v1::Campaign& campaign) {
  Table table{"Hosts", "Lab " + campaign.lab() +
                           ". Hosts with the same machine number share one kernel, CPU and memory."};
  std::map<std::string, double> machines;
  for (const v1::Host& host : campaign.hosts()) {
    table.row()
        .add("Host", as::text, host.name())
        .add("Machine", as::number, machines.emplace(host.machine(), machines.size() + 1).first->second)
        .add("CPU", as::text, host.cpu_model())
        .add("Cores", as::number, host.cores())
        .add("CPU quota", as::text,
             host.has_cpu_quota_cores() ? to_text(host.cpu_quota_cores()) + " cores" : "none")
        .add("Memory", as::bytes, host.memory_bytes())
        .add("Kernel", as::text, host.kernel())
        .add("System", as::text, host.system())
        .add("Libraries", as::text, middlewares_of(host))
        .add("Interface", as::text, host.interface())
        .add("rmem_max", as::number, host.rmem_max_bytes())
        .add("wmem_max", as::number, host.wmem_max_bytes())
        .add("Agent", as::text, host.agent_version());
  }
  return table;
}

Table libraries_of(const ViewSource& source) {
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
  Table table{"Libraries", fmt::format("Measured by discobench {}; this report is by discobench {}.",
                                       source.campaign.version(), version())};
  for (const auto& [build, points] : builds.entries(0)) {
    const std::vector<std::string> parts = split(build, '\n');
    table.row()
        .add("middleware", as::text, parts.at(0))
        .add("middleware_version", as::text, parts.at(1))
        .add("middleware_build_id", as::text, parts.at(2))
        .add("openssl_version", as::text, parts.at(3))
        .add("points", as::text, points);
  }
  return table;
}

Table settings_of(const ViewSource& source) {
  Table table{"Settings in force"};
  for (const Field* key : keys_of(source.campaign)) {
    std::set<Value> seen{Value{}};
    std::vector<std::string> texts;
    for (const PointSummary& summary : source.summaries) {
      if (const Value value = value_of(summary.point->settings(), key); seen.insert(value).second) {
        texts.push_back(to_text(value));
      }
    }
    if (!texts.empty()) {
      table.row().add("Key", as::text, column_of(key)).add("Values", as::text, join(texts, ", "));
    }
  }
  return table;
}

}  // namespace

void add_environment(const ViewSource& source, v1::View& view) {
  const v1::Campaign& campaign = source.campaign;
  *view.add_environment() = card_of("host-table", hosts_of(campaign));
  *view.add_environment() = card_of("libraries", libraries_of(source));
  *view.add_environment() = card_of("settings", settings_of(source));

  Remarks overrides;
  std::vector<Remarks> documents(campaign.documents_size());
  for (const PointSummary& summary : source.summaries) {
    for (const std::string& set : campaign.sets()) {
      overrides.add("--set " + set, summary.point->id());
    }
    for (const std::string& text : texts_of(overrides_of(*summary.point))) {
      overrides.add(text, summary.point->id());
    }
    for (const std::uint32_t place : summary.point->documents()) {
      documents.at(place).add(campaign.documents(static_cast<int>(place)).name(), summary.point->id());
    }
  }
  Table table = tabulate(overrides.entries(source.summaries.size()), [](Table& rows, const auto& entry) {
    rows.add("Override", as::prose, entry.first).add("Points", as::text, entry.second);
  });
  table.title = "Overrides";
  table.note =
      "Where the command line departs from the campaign's file, and discobench from the QoS or the library.";
  *view.mutable_overrides() = card_of("override-table", table);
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
