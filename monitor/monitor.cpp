#include "monitor/monitor.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <sstream>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"
#include "monitor/export/tables.hpp"
#include "monitor/summary.hpp"

namespace discobench {
namespace {

Descriptor claim(const std::filesystem::path& folder) {
  std::error_code problem;
  std::filesystem::create_directories(folder / "logs", problem);
  if (problem) {
    throw bad_input("cannot make the results folder " + quote(folder.string()) + ": " + problem.message(),
                    "name another with --out");
  }
  Descriptor lock(
      checked(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open " + folder.string()));
  // Some network file systems cannot lock a folder, and go without.
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw bad_input("another discobench is writing to " + quote(folder.string()),
                    "name another folder with --out");
  }
  return lock;
}

Store create_in_unused(const std::filesystem::path& folder, const v1::Campaign& campaign) {
  Monitor::check_unused(folder);
  return Store::create(folder, campaign);
}

}  // namespace

void Monitor::check_unused(const std::filesystem::path& folder) {
  for (const char* name : {results_file, "summary.csv", "report.html"}) {
    if (std::error_code ignored; std::filesystem::exists(folder / name, ignored)) {
      throw bad_input(
          quote(folder.string()) + " already holds results (" + name + "), which are never overwritten",
          "name a new folder with --out");
    }
  }
}

Monitor::Monitor(std::filesystem::path folder, const v1::Campaign& campaign)
    : folder_(std::move(folder)), lock_(claim(folder_)), store_(create_in_unused(folder_, campaign)) {}

Monitor::Monitor(std::filesystem::path folder)
    : folder_(std::move(folder)), lock_(claim(folder_)), store_(Store::open(folder_)) {}

void Monitor::update(const v1::Campaign& campaign) {
  store_.update(campaign);
  campaign_ = campaign;
}

void Monitor::set_progress(const CampaignProgress& progress) {
  progress_ = progress;
}

void Monitor::begin_run(const v1::Run& run) {
  live_run_ = {run, Phase::preparing, Clock::now(),
               std::vector<v1::Progress>(point_of(campaign_, run).settings().hosts())};
}

void Monitor::enter(Phase phase, Clock::time_point since) {
  live_run_.phase = phase;
  live_run_.since = since;
}

void Monitor::observe(std::size_t host, const v1::Event& event) {
  if (event.has_progress() && live_run_.phase != Phase::stopping) {
    live_run_.hosts.at(host) = event.progress();
  }
  if (!event.log().empty()) {
    append_log(campaign_.hosts(static_cast<int>(host)).name(), event.log());
  }
}

void Monitor::append_log(const std::string& host, const std::string& lines) {
  const std::filesystem::path path = folder_ / "logs" / (replace_all(host, "/", "_") + ".log");
  const Descriptor file(
      checked(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), "open " + path.string()));
  write_all(file.get(), lines, path.string());
}

void Monitor::record(const v1::Run& run, const std::vector<v1::ParticipantResult>& participants) {
  store_.add(run, participants);
  if (Clock::now() >= next_summary_) {
    write_summary();
  }
}

void Monitor::finish() {
  write_summary();
}

void Monitor::write_summary() {
  const auto began = Clock::now();
  std::ostringstream csv;
  export_table(store_, {}, *csv_writer(csv));
  replace_file(folder_ / "summary.csv", csv.str());
  // Rewriting it takes longer as runs add up, so it is given a twentieth of the time at most.
  next_summary_ = began + 20 * (Clock::now() - began);
}

}  // namespace discobench
