#include "agent/run/participant_process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <ctime>

#include "common/file.hpp"
#include "common/program/log.hpp"
#include "common/program/machine.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_logged_lines = 200;  // For one participant in one run
constexpr std::size_t max_line_bytes = 1000;
constexpr std::size_t kept_lines = 5;

void write_credentials(const v1::Credentials& credentials, const std::filesystem::path& folder) {
  const auto write = [&](const char* name, const std::string& content) {
    if (!content.empty()) {
      write_private_file(folder / name, content);
    }
  };
  write(credential_file::identity_ca, credentials.identity_ca());
  write(credential_file::certificate, credentials.certificate());
  write(credential_file::private_key, credentials.private_key());
  write(credential_file::permissions_ca, credentials.permissions_ca());
  write(credential_file::governance, credentials.governance());
  write(credential_file::permissions, credentials.permissions());
  write(credential_file::pre_shared_key, credentials.pre_shared_key());
}

std::optional<double> bytes_of(const std::string& text, std::string_view label) {
  const auto kibibytes = number_after(text, label);
  return kibibytes ? std::optional(1024 * static_cast<double>(*kibibytes)) : std::nullopt;
}

}  // namespace

ParticipantProcess::ParticipantProcess(Launch launch, const v1::Assignment& assignment,
                                       const v1::Credentials* credentials, LogGroups& log_groups)
    : participant_(assignment.participant()),
      secure_(assignment.configuration().secure()),
      folder_(launch.folder),
      log_groups_(log_groups),
      heard_slots_(std::bit_ceil((std::size_t{2} * assignment.domain().participants()) + 64)) {
  checked(mkdir(folder_.c_str(), 0700), "make " + folder_.string());
  if (credentials != nullptr) {
    write_credentials(*credentials, folder_);
  }

  const std::size_t size = sizeof(Counters) + (heard_slots_ * sizeof(Counter));
  const Descriptor block = memory_file();
  checked(ftruncate(block.get(), static_cast<off_t>(size)), "size a participant's counters");
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, block.get(), 0);
  if (memory == MAP_FAILED) {
    throw system_failure("map a participant's counters");
  }
  counters_ = {static_cast<Counters*>(memory), [size](Counters* mapped) { munmap(mapped, size); }};
  counters_->version = testapp_protocol_version;
  counters_->heard_offset = sizeof(Counters);
  counters_->heard_slots = heard_slots_;

  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a control socket");
  control_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  Pipe output = make_pipe();
  output_ = std::move(output.read);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  const Descriptor request = memory_file(assignment.SerializeAsString());

  launch.descriptors = {request.get(), output.write.get(), output.write.get(), far_end.get(), block.get()};
  process_.emplace(launch);
}

std::optional<v1::Ready> ParticipantProcess::receive() {
  std::array<char, 4096> packet{};
  const ssize_t size = recv(control_.get(), packet.data(), packet.size(), MSG_DONTWAIT);
  v1::Ready ready;
  if (size <= 0 || !ready.ParseFromArray(packet.data(), static_cast<int>(size))) {
    return std::nullopt;
  }
  rss_before_ = bytes_of(proc_file("status"), "VmRSS:");
  return ready;
}

bool ParticipantProcess::read_output() {
  std::array<char, 16384> buffer{};
  const ssize_t size = output_ ? read(output_.get(), buffer.data(), buffer.size()) : -1;
  if (size == 0) {
    output_.close();
    log_line(std::exchange(partial_line_, {}));
  }
  for (const char c : std::span(buffer.data(), std::max<ssize_t>(size, 0))) {
    if (c == '\n') {
      log_line(std::exchange(partial_line_, {}));
    } else if (partial_line_.size() < max_line_bytes) {
      partial_line_ += c;
    }
  }
  return size > 0;
}

void ParticipantProcess::log_line(std::string_view line) {
  if (trim(line).empty()) {
    return;
  }
  last_lines_.push_back(printable(trim(line)));
  log_groups_.add(participant_.index(), last_lines_.back());
  if (++lines_ <= max_logged_lines) {
    spdlog::info("participant {}: {}", participant_.index(), last_lines_.back());
  }
  if (last_lines_.size() > kept_lines) {
    last_lines_.pop_front();
  }
}

v1::Crash ParticipantProcess::reap() {
  // Its sockets close a moment before it can be waited for.
  const std::optional<int> status = process_->wait_for(std::chrono::seconds(2));
  exit_ = status ? describe_exit(*status) : "broke the protocol, and was killed";
  await_end();
  control_.close();
  spdlog::error("participant {} {}", participant_.index(), exit_);
  v1::Crash crash;
  crash.set_index(participant_.index());
  crash.set_server(participant_.server());
  crash.set_exit(exit_);
  crash.set_last_log(join({last_lines_.begin(), last_lines_.end()}, "\n"));
  return crash;
}

void ParticipantProcess::await_end() {
  process_->kill();
  // A pipe holds four buffers. Whatever else may still be writing to it is not waited for.
  for (int reads = 0; reads < 8 && read_output(); ++reads) {
  }
  if (const std::size_t lines = std::exchange(lines_, 0); lines > max_logged_lines) {
    spdlog::warn("participant {} wrote {} more lines, which are not kept", participant_.index(),
                 lines - max_logged_lines);
  }
}

void ParticipantProcess::inquire() {
  inquired_ = send(control_.get(), "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

void ParticipantProcess::start(Clock::time_point wave) {
  start_ = wave + std::chrono::nanoseconds(participant_.start_offset_ns());
  v1::Start start;
  start.set_at_ns(to_ns(*start_));
  const std::string packet = start.SerializeAsString();
  send(control_.get(), packet.data(), packet.size(), MSG_NOSIGNAL);  // If it has ended, `receive` tells
}

std::string ParticipantProcess::proc_file(const char* name) const {
  // Its own word for its id, since the configured program may be a script that starts it.
  return exit_.empty() ? read_if_present(fmt::format("/proc/{}/{}", counters_->pid.load(), name)) : "";
}

Totals ParticipantProcess::current_totals() const {
  clockid_t clock = 0;
  timespec used{};
  const auto pid = static_cast<pid_t>(counters_->pid);
  if (exit_.empty() && pid != 0 && clock_getcpuclockid(pid, &clock) == 0) {
    clock_gettime(clock, &used);
  }
  return totals_now(*counters_, (used.tv_sec * 1'000'000'000ULL) + used.tv_nsec);
}

Totals ParticipantProcess::totals_then(std::int64_t at_ns) {
  const Totals totals = totals_at(*counters_, at_ns, current_totals());
  overrun_ns_ = std::max(overrun_ns_, totals.overrun_ns);
  return totals;
}

void ParticipantProcess::cut(std::int64_t at_ns) {
  if (before_joiners_) {
    after_joiners_ = totals_then(at_ns);
  } else if (start_) {
    totals_ = totals_then(at_ns);
    cut_ns_ = at_ns;
  }
}

void ParticipantProcess::note_late_authentication() {
  const std::uint64_t complete_ns = counters_->complete_ns;
  if (!at_authentication_ && complete_ns != 0 && counters_->authenticated_ns > complete_ns) {
    at_authentication_ = totals_then(static_cast<std::int64_t>(counters_->authenticated_ns));
  }
}

void ParticipantProcess::mark_idle() {
  if (start_ && idle_.size() < 2) {
    const std::optional<double> rss = bytes_of(proc_file("smaps_rollup"), "Rss:");
    idle_.push_back({Clock::now(), current_totals(), rss});
  }
}

void ParticipantProcess::others_join(Clock::time_point at) {
  before_joiners_ = totals_then(to_ns(at));
}

std::uint32_t ParticipantProcess::matches_due() const {
  if (participant_.late() && !start_) {
    return 0;
  }
  return matches_expected(participant_) + (before_joiners_ ? matches_later(participant_) : 0);
}

bool ParticipantProcess::has_authenticated() const {
  const std::uint32_t peers = participant_.peers_expected();
  if (peers == 0) {
    return counters_->peers_authenticated > 0;  // A server's client has at least its server
  }
  return counters_->authenticated_ns != 0 &&
         (!before_joiners_ || counters_->peers_authenticated >= peers + participant_.peers_later());
}

std::optional<std::uint64_t> ParticipantProcess::matched_ns() const {
  if (secure_ && !has_authenticated()) {
    return std::nullopt;
  }
  const bool waits = before_joiners_ ? matches_later(participant_) > 0 : matches_due() > 0;
  const std::uint64_t ns = before_joiners_ ? counters_->rematched_ns : counters_->complete_ns;
  return waits && ns == 0 ? std::nullopt : std::optional(std::max(ns, counters_->authenticated_ns.load()));
}

v1::Report::Witness ParticipantProcess::witness() const {
  v1::Report::Witness witness;
  witness.set_index(participant_.index());
  for (const Counter& name : counters_->spoken) {
    if (name != 0) {
      witness.add_spoken(name);
    }
  }
  if (std::error_code ignored;
      inquired_ && std::filesystem::is_regular_file(folder_ / matches_file, ignored) &&
      !witness.mutable_matches()->ParseFromString(read_if_present(folder_ / matches_file))) {
    witness.clear_matches();
  }
  return witness;
}

v1::ParticipantResult ParticipantProcess::result() const {
  // A bystander's turn to start can come after the last completion, and then it has no totals.
  const bool after_the_cut = totals_ && static_cast<std::int64_t>(counters_->started_ns) > cut_ns_;
  v1::ParticipantResult result =
      read_result(*counters_, participant_, start_ ? to_ns(*start_) : 0,
                  after_the_cut ? std::nullopt : std::optional(totals_ ? *totals_ : current_totals()));
  if (at_authentication_) {
    end_at_authentication(*counters_, *at_authentication_, result);
  }
  result.set_complete(result.complete() && matched_ns());
  if (before_joiners_) {
    result.set_matches_expected(matches_due());
  }
  if (before_joiners_ && after_joiners_) {
    read_incumbent(*before_joiners_, *after_joiners_, result);
  }
  if (idle_.size() == 2) {
    read_idle(idle_.front(), idle_.back(), result);
  }
  const std::string memory = proc_file("smaps_rollup");
  if (const auto rss = bytes_of(memory, "Rss:")) {
    result.set_rss_bytes(*rss);
    result.set_pss_bytes(bytes_of(memory, "Pss:").value_or(0));
    result.set_private_bytes(bytes_of(memory, "Private_Clean:").value_or(0) +
                             bytes_of(memory, "Private_Dirty:").value_or(0));
  }
  if (rss_before_) {
    result.set_rss_before_bytes(*rss_before_);
  }
  if (!exit_.empty()) {
    result.set_exit(exit_);
    result.set_last_log(join({last_lines_.begin(), last_lines_.end()}, "\n"));
  }
  return result;
}

}  // namespace discobench
