#include "monitor/monitor.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <sstream>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/schema/clock.hpp"
#include "common/text.hpp"
#include "monitor/analysis/rows.hpp"
#include "monitor/export/export.hpp"
#include "monitor/report/page.hpp"
#include "monitor/results/summary.hpp"
#include "monitor/table/formats.hpp"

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

std::string cause_of(const std::exception_ptr& stopped) {
  try {
    if (stopped) {
      std::rethrow_exception(stopped);
    }
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

void Monitor::check_unused(const std::filesystem::path& folder) {
  for (const char* name : {results_file, "summary.csv", report_file}) {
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
  board_->note_change();
}

void Monitor::set_progress(const CampaignProgress& progress) {
  progress_ = progress;
  board_->set_progress(progress);
}

void Monitor::begin_run(const v1::Run& run) {
  live_run_ = {run, v1::STAGE_PREPARING, Clock::now(),
               std::vector<v1::Progress>(all_hosts(point_of(campaign_, run).settings()))};
  live_run_.slowdown = slowdown_of(point_of(campaign_, run).settings()).factor();
  board_->begin_run(campaign_, run, live_run_.since);
}

void Monitor::enter(v1::Stage stage, Clock::time_point since) {
  live_run_.stage = stage;
  live_run_.since = since;
  board_->enter(stage, since);
}

void Monitor::set_slowdown(double so_far) {
  live_run_.slowdown = so_far;
  board_->set_slowdown(so_far);
}

void Monitor::begin_step(const std::string& label, Clock::time_point from, Clock::time_point return_at) {
  live_run_.step = label;
  board_->begin_step(label, from, return_at);
}

void Monitor::observe(std::size_t host, const v1::Event& event) {
  board_->observe(host, event, Clock::now());
  if (event.has_progress() && live_run_.stage != v1::STAGE_STOPPING) {
    live_run_.hosts.at(host) = event.progress();
  }
  if (!event.log().empty()) {
    const std::string name = replace_all(campaign_.hosts(static_cast<int>(host)).name(), "/", "_");
    append_to_file(folder_ / "logs" / (name + ".log"), event.log());
  }
}

void Monitor::record(const v1::Run& run, const std::vector<v1::ParticipantResult>& participants,
                     const std::vector<v1::IntervalResult>& intervals,
                     const std::vector<v1::TopicResult>& topics) {
  store_.add(run, participants, intervals, topics);
  board_->record(run, Clock::now());
  if (Clock::now() >= next_summary_) {
    write_summary();
  }
}

void Monitor::finish(const std::exception_ptr& stopped) {
  board_->end(cause_of(stopped), Clock::now());
  write_summary();
  write_report(store_, folder_ / report_file);
}

void Monitor::write_summary() {
  const auto began = Clock::now();
  std::ostringstream csv;
  export_table(store_, {}, Exporter(Format::csv, csv));
  replace_file(folder_ / "summary.csv", csv.str());
  // Rewriting it takes longer as runs add up, so it is given a twentieth of the time at most.
  next_summary_ = began + 20 * (Clock::now() - began);
}

}  // namespace discobench
