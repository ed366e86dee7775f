#include "agent/run/running_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <ctime>

#include "common/file.hpp"
#include "common/program/machine.hpp"
#include "common/program/program.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_logged_lines = 200;  // For one participant in one run
constexpr std::size_t max_line_bytes = 1000;
constexpr std::size_t kept_lines = 5;
constexpr int supervisor_patience_ms = 5000;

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

std::optional<std::uint64_t> bytes_of(const std::string& text, std::string_view label) {
  const auto kibibytes = number_after(text, label);
  return kibibytes ? std::optional(1024 * *kibibytes) : std::nullopt;
}

}  // namespace

RunningProcess::RunningProcess(Launch launch, const v1::Process& planned, v1::Assignment assignment,
                               const v1::Credentials* credentials, const Secrets& secrets,
                               LogGroups& log_groups)
    : folder_(launch.folder),
      secrets_(secrets),
      log_groups_(log_groups),
      heard_slots_(std::bit_ceil(
          (std::size_t{2} * (assignment.domain().participants() + assignment.domain().successors())) + 64)) {
  if (!planned.has_predecessor()) {
    checked(mkdir(folder_.c_str(), 0700), "make " + folder_.string());
    if (credentials != nullptr) {
      write_credentials(*credentials, folder_);
    }
  }

  const std::size_t stride = sizeof(Counters) + (heard_slots_ * sizeof(Counter));
  const std::size_t size = stride * planned.participants_size();
  const Descriptor block = memory_file();
  checked(ftruncate(block.get(), static_cast<off_t>(size)), "size a participant's counters");
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, block.get(), 0);
  if (memory == MAP_FAILED) {
    throw system_failure("map a participant's counters");
  }
  counters_ = {static_cast<Counters*>(memory), [size](Counters* mapped) { munmap(mapped, size); }};
  for (const v1::Participant& participant : planned.participants()) {
    *(members.empty() ? assignment.mutable_participant() : assignment.add_siblings()) = participant;
    auto& own = *reinterpret_cast<Counters*>(static_cast<char*>(memory) + (stride * members.size()));
    own.version = testapp_protocol_version;
    own.heard_offset = sizeof(Counters);
    own.heard_slots = heard_slots_;
    members.emplace_back(participant, assignment.configuration(), own);
  }

  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a control socket");
  control_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  Pipe output = make_pipe();
  output_ = std::move(output.read);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  const Descriptor request = memory_file(assignment.SerializeAsString());

  launch.descriptors.insert(launch.descriptors.begin(), {request.get(), output.write.get(),
                                                         output.write.get(), far_end.get(), block.get()});
  process_.emplace(launch);
}

std::optional<v1::Ready> RunningProcess::receive() {
  std::array<char, 4096> packet{};
  const ssize_t size = recv(control_.get(), packet.data(), packet.size(), MSG_DONTWAIT);
  v1::Ready ready;
  if (size <= 0 || !ready.ParseFromArray(packet.data(), static_cast<int>(size))) {
    return std::nullopt;
  }
  rss_before_ = bytes_of(proc_file("status"), "VmRSS:");
  return ready;
}

bool RunningProcess::read_output() {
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

void RunningProcess::log_line(std::string_view line) {
  if (trim(line).empty()) {
    return;
  }
  last_lines_.push_back(printable(trim(secrets_.hidden(line, line.size() >= max_line_bytes))));
  log_groups_.add(index(), last_lines_.back());
  if (++lines_ <= max_logged_lines) {
    spdlog::info("participant {}: {}", index(), last_lines_.back());
  }
  if (last_lines_.size() > kept_lines) {
    last_lines_.pop_front();
  }
}

void RunningProcess::expect_end(int wait_status) {
  expected_status_ = wait_status;
  cpu_when_told_ns_ = totals().cpu_ns();
}

std::optional<v1::Crash> RunningProcess::reap() {
  const std::uint64_t cpu_ns = totals().cpu_ns();
  // Its sockets close a moment before it can be waited for.
  const std::optional<int> status = process_->wait_for(std::chrono::seconds(2));
  await_end();
  control_.close();
  if (status && status == expected_status_) {
    at_expected_end_ = last_memory_;
    at_expected_end_->MergeFrom(traffic_of(*counters_));
    at_expected_end_->set_cpu_ns(std::max(cpu_ns, cpu_when_told_ns_));
    at_expected_end_->set_at_ns(to_ns(Clock::now()));
    if (successor_ != nullptr) {
      successor_->awaits_predecessor_ = false;
      successor_->flush();
    }
    return std::nullopt;
  }
  exit_ = status ? describe_exit(*status) : "broke the protocol, and was killed";
  spdlog::error("participant {} {}", index(), exit_);
  v1::Crash crash;
  crash.set_index(index());
  crash.set_server(members.front().participant.server());
  crash.set_exit(exit_);
  crash.set_unmeasurable(counters_->unmeasurable != 0);
  crash.set_last_log(join({last_lines_.begin(), last_lines_.end()}, "\n"));
  return crash;
}

void RunningProcess::await_end() {
  process_->kill();
  if (members.front()
          .is_by_wire()) {  // An app's supervisor holds the socket until all of the program has ended
    pollfd closed{control_.get(), POLLRDHUP};
    poll(&closed, 1, control_ ? supervisor_patience_ms : 0);
  }
  // A pipe holds four buffers. Whatever else may still be writing to it is not waited for.
  for (int reads = 0; reads < 8 && read_output(); ++reads) {
  }
  if (const std::size_t lines = std::exchange(lines_, 0); lines > max_logged_lines) {
    spdlog::warn("participant {} wrote {} more lines, which are not kept", index(), lines - max_logged_lines);
  }
}

void RunningProcess::inquire() {
  v1::Order order;
  order.mutable_inquiry();
  const std::string packet = order.SerializeAsString();
  inquired_ = send(control_.get(), packet.data(), packet.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

std::optional<std::uint64_t> RunningProcess::gone_ns() const {
  return at_expected_end_ ? std::optional<std::uint64_t>(at_expected_end_->at_ns()) : std::nullopt;
}

void RunningProcess::succeed(RunningProcess& predecessor) {
  predecessor.successor_ = this;
  awaits_predecessor_ = true;
}

void RunningProcess::give(const v1::Order& order) {
  unsent_.push_back(order.SerializeAsString());
  if (!awaits_predecessor_) {
    flush();
  }
}

void RunningProcess::flush() {
  for (const std::string& packet : std::exchange(unsent_, {})) {
    if (send(control_.get(), packet.data(), packet.size(), MSG_NOSIGNAL) < 0 && errno == EMSGSIZE) {
      throw system_failure("give a participant its goal");
    }
  }
}

std::string RunningProcess::proc_file(const char* name) const {
  // Its own word for its id, since the configured program may be a script that starts it.
  return !has_ended() ? read_if_present(fmt::format("/proc/{}/{}", counters_->pid.load(), name)) : "";
}

v1::Totals RunningProcess::totals() const {
  if (at_expected_end_) {
    return *at_expected_end_;
  }
  clockid_t clock = 0;
  timespec used{};
  const auto pid = static_cast<pid_t>(counters_->pid);
  if (!has_ended() && pid != 0 && clock_getcpuclockid(pid, &clock) == 0) {
    clock_gettime(clock, &used);
  }
  v1::Totals totals = traffic_of(*counters_);
  totals.MergeFrom(last_memory_);
  totals.set_at_ns(to_ns(Clock::now()));
  totals.set_cpu_ns((used.tv_sec * 1'000'000'000ULL) + used.tv_nsec);
  return totals;
}

const v1::Totals& RunningProcess::note_memory() {
  const std::string memory = proc_file("smaps_rollup");
  last_memory_.Clear();
  if (const auto rss = bytes_of(memory, "Rss:")) {
    last_memory_.set_rss_bytes(*rss);
    last_memory_.set_pss_bytes(bytes_of(memory, "Pss:").value_or(0));
    last_memory_.set_private_bytes(bytes_of(memory, "Private_Clean:").value_or(0) +
                                   bytes_of(memory, "Private_Dirty:").value_or(0));
  }
  return last_memory_;
}

void RunningProcess::note_ports(const PortTable& table) {
  if (!has_ended()) {
    std::ranges::copy(table.ports_of(static_cast<pid_t>(counters_->pid)),
                      std::inserter(ports_, ports_.end()));
  }
}

std::uint64_t RunningProcess::resident_bytes() const {
  const std::string pages = proc_file("statm");
  return number_after(pages.substr(pages.find(' ') + 1), "").value_or(0) * sysconf(_SC_PAGESIZE);
}

void RunningProcess::add_readings(v1::Readings& readings) {
  for (const Member& member : members) {
    v1::Readings::OfParticipant& reading = (*readings.mutable_participants())[member.participant.index()];
    reading.set_at_goal(removed || member.reached_ns());
    for_each_word(member.counters, [&](const Counter& word) { reading.add_counters(word); });
    reading.set_start_ns(start ? to_ns(*start) : 0);
    reading.set_matches_due(member.matches_due());
    if (rss_before_) {
      reading.set_rss_before_bytes(*rss_before_);
    }
    reading.set_exit(exit_);
    reading.set_last_log(exit_.empty() ? "" : join({last_lines_.begin(), last_lines_.end()}, "\n"));
  }
  (*readings.mutable_participants())[index()].mutable_ports()->Assign(ports_.begin(), ports_.end());
  note_memory();
  (*readings.mutable_at_hold())[index()] = totals();
}

void RunningProcess::add_names(v1::Report& report) const {
  for (const Member& member : members) {
    auto& names = *report.add_wire_names();
    names.set_index(member.participant.index());
    for (const Counter& name : member.counters.spoken) {
      if (name != 0) {
        names.add_spoken(name);
      }
    }
    if (member.counters.name != 0) {
      names.add_spoken(member.counters.name);
    }
    const std::filesystem::path file =
        folder_ / matches_file(&member == &members.front() ? 0 : names.index());
    if (std::error_code ignored; inquired_ && std::filesystem::is_regular_file(file, ignored) &&
                                 !names.mutable_matches()->ParseFromString(read_if_present(file))) {
      names.clear_matches();
    }
  }
}

}  // namespace discobench
