#include "agent/run/running_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <utility>

#include "agent/run/run_clock.hpp"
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

/// Twice as many as there may be participants to hear.
std::size_t heard_slots_for(const v1::Assignment& assignment) {
  constexpr std::size_t usual_launched = 64;
  std::size_t all = 0;
  for (const v1::Domain* domain : {&assignment.domain(), &assignment.second_domain()}) {
    all += domain->participants() + domain->successors() + domain->servers_size() +
           (usual_launched * domain->launchers());
  }
  return std::bit_ceil((2 * all) + 64);
}

std::size_t in_whole_pages(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

}  // namespace

RunningProcess::RunningProcess(Launch launch, const v1::Process& planned, v1::Assignment assignment,
                               const v1::Credentials* credentials, const Secrets& secrets,
                               LogGroups& log_groups)
    : folder_(launch.folder),
      secrets_(secrets),
      log_groups_(log_groups),
      configuration_(assignment.configuration()),
      heard_slots_(heard_slots_for(assignment)),
      stride_(in_whole_pages(sizeof(Counters) + (heard_slots_ * sizeof(Counter)))) {
  configuration_.clear_qos();
  if (!planned.has_predecessor()) {
    checked(mkdir(folder_.c_str(), 0700), "make " + folder_.string());
    if (credentials != nullptr) {
      write_credentials(*credentials, folder_);
    }
  }

  const std::size_t size = stride_ * (is_launcher() ? most_launched : planned.participants_size());
  const Descriptor block = memory_file();
  checked(ftruncate(block.get(), static_cast<off_t>(size)), "size a participant's counters");
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, block.get(), 0);
  if (memory == MAP_FAILED) {
    throw system_failure("map a participant's counters");
  }
  counters_ = {static_cast<Counters*>(memory), [size](Counters* mapped) { munmap(mapped, size); }};
  for (const v1::Participant& participant : planned.participants()) {
    *(members.empty() ? assignment.mutable_participant() : assignment.add_siblings()) = participant;
    members.emplace_back(participant, configuration_, make_block(members.size()));
  }
  gauges.emplace_back(index(), *counters_, heard_slots_);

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

Counters& RunningProcess::make_block(std::size_t place) {
  auto& block = *reinterpret_cast<Counters*>(reinterpret_cast<char*>(counters_.get()) + (stride_ * place));
  block.version = testapp_protocol_version;
  block.heard_offset = sizeof(Counters);
  block.heard_slots = heard_slots_;
  return block;
}

void RunningProcess::admit_launched() {
  const std::size_t taken = is_launcher() ? std::min<std::size_t>(counters_->blocks_taken, most_launched) : 0;
  while (members.size() < taken && !has_ended()) {
    Counters& block = make_block(members.size());
    v1::Participant& participant = launched_.emplace_back(members.front().participant);
    participant.set_index(launched_index(index(), members.size()));
    members.emplace_back(participant, configuration_, block).share_goal_of(members.front());
    gauges.emplace_back(participant.index(), block, heard_slots_);
  }
}

std::optional<v1::Ready> RunningProcess::receive() {
  std::array<char, 4096> packet{};
  const ssize_t size = recv(control_.get(), packet.data(), packet.size(), MSG_DONTWAIT);
  v1::Ready ready;
  if (size <= 0 || !ready.ParseFromArray(packet.data(), static_cast<int>(size))) {
    return std::nullopt;
  }
  rss_before_ = gauges.front().exact_resident_bytes();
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
  told_ns_ = to_ns(run_now());
  std::ranges::for_each(gauges, &Gauge::totals);  // An app's process may be gone before its end is heard of
}

std::optional<v1::Crash> RunningProcess::reap() {
  admit_launched();
  std::ranges::for_each(gauges, &Gauge::totals);
  // Its sockets close a moment before it can be waited for.
  const std::optional<int> status = process_->wait_for(std::chrono::seconds(2));
  await_end();
  control_.close();
  const bool as_expected = status && status == expected_status_;
  std::ranges::for_each(gauges, [&](Gauge& gauge) { gauge.close(as_expected); });
  if (as_expected) {
    gone_ns_ = to_ns(run_now());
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
  crash.set_unmeasurable(
      std::ranges::any_of(gauges, [](const Gauge& gauge) { return gauge.counters.unmeasurable != 0; }));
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

void RunningProcess::inquire(bool of_matches) {
  v1::Order order;
  order.mutable_inquiry()->set_of_matches(of_matches);
  const std::string packet = order.SerializeAsString();
  inquired_ = send(control_.get(), packet.data(), packet.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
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
    const bool is_silent =
        member.is_by_wire() && member.counters.started_ns != 0 && member.counters.enabled_ns == 0;
    reading.set_last_log(exit_.empty() && !is_silent ? ""
                                                     : join({last_lines_.begin(), last_lines_.end()}, "\n"));
    reading.set_nodes_due(member.nodes_due());
    reading.set_left_early(member.has_left() && std::cmp_less(member.counters.left_ns.load(), told_ns_));
  }
  for (Gauge& gauge : gauges) {
    (*readings.mutable_participants())[gauge.index].mutable_ports()->Assign(gauge.ports().begin(),
                                                                            gauge.ports().end());
    gauge.note_memory();
    (*readings.mutable_at_hold())[gauge.index] = gauge.totals();
  }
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
    const std::filesystem::path file = folder_ / account_file(names.index());
    v1::Account account;
    if (std::error_code ignored; inquired_ && std::filesystem::is_regular_file(file, ignored) &&
                                 account.ParseFromString(read_if_present(file))) {
      for (auto* instants : {account.mutable_matched_ns(), account.mutable_listed_ns()}) {
        for (auto& [name, ns] : *instants) {
          ns -= to_ns(start.value_or(Clock::time_point()));
        }
      }
      *names.mutable_account() = std::move(account);
    }
  }
}

}  // namespace discobench
