#include "common/file.hpp"
#include "common/program/output.hpp"
#include "common/program/program.hpp"
#include "common/schema/keys.hpp"
#include "manager/commands/command.hpp"
#include "manager/config/files.hpp"
#include "manager/lab/local.hpp"
#include "monitor/results/filter.hpp"
#include "monitor/results/store.hpp"
#include "monitor/results/summary.hpp"

namespace discobench::config_command {
namespace {

struct Options {
  std::string folder;
  std::string out;
  std::vector<std::string> conditions;
  std::vector<std::string> addresses;
  std::optional<std::uint32_t> domain;
  LabOptions lab;
};

std::string name_of(const v1::Campaign& campaign, const v1::Point& point) {
  return fmt::format("point {} ({})", point.id(), describe(point.settings(), axes_of(campaign)));
}

PointSummary chosen_in(const v1::Campaign& campaign, const std::vector<v1::Run>& runs,
                       const std::vector<std::string>& conditions) {
  const auto measured_with = [&](const std::vector<std::string>& some) {
    std::vector<PointSummary> found = summarise_points(campaign, runs);
    std::erase_if(found, [filter = Filter(some, campaign)](const PointSummary& one) {
      return one.runs == 0 || !filter.selects(*one.point);
    });
    return found;
  };
  const auto listed = [&](const std::vector<PointSummary>& points) {
    constexpr std::size_t most_listed = 20;
    std::vector<std::string> names;
    std::ranges::transform(points, std::back_inserter(names),
                           [&](const PointSummary& one) { return name_of(campaign, *one.point); });
    return "\n  " + abridged_list(names, most_listed, "\n  ");
  };
  const std::vector<PointSummary> chosen = measured_with(conditions);
  if (chosen.empty()) {
    const std::vector<PointSummary> near = conditions.empty() ? chosen : measured_with({conditions.front()});
    throw bad_input({"--where"},
                    "no point that was measured has all of these values" +
                        (near.empty() ? "" : ". These have the first:" + listed(near)),
                    "`export DIR --format text` lists the points");
  }
  if (chosen.size() > 1) {
    throw bad_input({"--where"}, fmt::format("{} points fit:{}", chosen.size(), listed(chosen)),
                    fmt::format("choose one, as with --where point={}", chosen.back().point->id()));
  }
  return chosen.front();
}

ExitStatus write_config(Options& options) {
  log_to_stderr("info");
  const std::filesystem::path folder = std::filesystem::absolute(options.out).lexically_normal();
  if (std::filesystem::exists(folder) &&
      (!std::filesystem::is_directory(folder) || !std::filesystem::is_empty(folder))) {
    throw bad_input({"--out"}, quote(options.out) + " exists, and may hold files that were edited",
                    "name a new folder");
  }
  const Store store = Store::open(options.folder);
  const std::vector<v1::Run> runs = store.runs();
  const v1::Campaign campaign = store.campaign();
  const PointSummary chosen = chosen_in(campaign, runs, options.conditions);
  const v1::Point& point = *chosen.point;
  const UserAddresses addresses =
      read_addresses(options.addresses, point.settings().transport() == v1::TRANSPORT_UDP6);

  options.lab.dry_run = true;
  options.lab.log_level = "warning";
  const std::unique_ptr<Lab> lab = open_loopback_lab(options.lab);
  // On a real lab the point's domain was chosen for being nobody's.
  const std::uint32_t domain =
      options.domain.value_or(campaign.lab().starts_with("local") ? point.settings().domain() : 0);
  const StoredPoint stored = plan_again(campaign, point, domain, describe_hosts(*lab).front());
  const std::vector<Role> roles =
      roles_of(stored, addresses, std::bind_front(&AgentClient::resolve, &lab->agents.front()));
  const auto& cures = campaign.advice().cures();
  const auto cure = std::ranges::find(cures, point.settings().case_(), &v1::Advice::Cure::name);
  const std::vector<ConfigFile> files = files_of(
      stored, point, roles, folder,
      {name_of(campaign, point) + " of " + campaign.name(), cure == cures.end() ? "" : cure->gives_up()});
  for (const ConfigFile& file : files) {
    std::filesystem::create_directories((folder / file.path).parent_path());
    replace_file(folder / file.path, file.text);
    if (file.is_program) {
      using enum std::filesystem::perms;
      std::filesystem::permissions(folder / file.path, owner_exec | group_exec | others_exec,
                                   std::filesystem::perm_options::add);
    }
  }
  if (chosen.runs_complete < chosen.runs) {
    spdlog::warn("only {} of this point's {} completed", chosen.runs_complete, count_of(chosen.runs, "run"));
  }
  print(files.front().text + "\nFiles: " + printable(options.out) + "\n");
  return ExitStatus::success;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.description("Write the files that configure a real system as a measured point");
  command.add_option("DIR", options->folder, "The results folder")->required();
  add_repeatable(command, "--where", options->conditions, "KEY=VALUE", "The point, unless there is only one");
  add_repeatable(command, "--address", options->addresses, "ROLE=ADDRESS",
                 "Of your server, hub, router or peer; once for each");
  command
      .add_option_function<std::string>(
          "--domain",
          [&domain = options->domain](const std::string& text) {
            v1::Settings settings;
            set_key(settings, find_key("domain"), text);
            domain = settings.domain();
          },
          "Your domain's id; by default the point's in the local lab, and else 0")
      ->type_name("ID");
  command.add_option("--out", options->out, "A new folder for the files")->type_name("DIR")->required();
  add_repeatable(command, "--testapp", options->lab.testapps, "NAME=PATH",
                 "The test application of a `middleware` of your own");
  return [options] { return write_config(*options); };
}

const Command registered("config", declare);

}  // namespace
}  // namespace discobench::config_command
