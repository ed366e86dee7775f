#include "manager/lab/model/threads.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "common/program/machine.hpp"

namespace discobench {
namespace {

using namespace std::chrono_literals;
using lab::Doing;

/// Some ticks of the kernel's, at which a thread that computes is interrupted.
constexpr auto time_to_park = 25ms;
constexpr auto longest_disk_wait = 2s;
constexpr double charges_in_a_turn = 8;
constexpr char ended = 'X';

std::string task_file(const lab::Thread& thread, const char* name) {
  return fmt::format("/proc/{}/task/{}/{}", thread.process, thread.id.load(), name);
}

/// The last word of /proc/loadavg.
pid_t last_id_in(const Descriptor& load_average) {
  std::array<char, 128> text{};
  const std::string_view line(text.data(),
                              std::max<ssize_t>(0, pread(load_average.get(), text.data(), text.size(), 0)));
  pid_t id = 0;
  std::from_chars(line.data() + line.rfind(' ') + 1, line.data() + line.size(), id);
  return id;
}

}  // namespace

std::int64_t turn_ns(std::uint32_t parked, double cores) {
  constexpr double threads_for_a_slice = 16;
  constexpr unsigned most_slices = 8;
  const auto slices = static_cast<unsigned>(parked / threads_for_a_slice / std::max(1.0, cores));
  return lab::slice_ns * std::bit_floor(std::clamp(slices, 1U, most_slices));
}

Threads::Threads(lab::Page& page, std::vector<pid_t> agents)
    : page_(page),
      agents_(std::move(agents)),
      load_average_(checked(open("/proc/loadavg", O_RDONLY | O_CLOEXEC), "open /proc/loadavg")),
      last_id_(last_id_in(load_average_)) {}

std::span<lab::Thread> Threads::all() const {
  return std::span(page_.threads).first(std::min(page_.threads_used.load(), lab::Page::most_threads));
}

void Threads::adopt_newcomers() {
  constexpr pid_t most_before_wrapping = 1000;
  const pid_t newest = last_id_in(load_average_);
  const pid_t before = std::exchange(last_id_, newest);
  for (pid_t id = before + 1; id <= (newest < before ? before + most_before_wrapping : newest); ++id) {
    adopt(id);
  }
  for (pid_t id = 1; newest < before && id <= newest; ++id) {
    adopt(id);
  }
}

void Threads::adopt(pid_t id) {
  const std::string status = read_if_present(fmt::format("/proc/{}/status", id));
  const auto process = static_cast<pid_t>(number_after(status, "Tgid:").value_or(0));
  const auto parent = static_cast<pid_t>(number_after(status, "PPid:").value_or(0));
  if (process == 0 || std::ranges::count(agents_, process) > 0) {
    return;
  }
  auto host = static_cast<std::size_t>(std::ranges::find(agents_, parent) - agents_.begin());
  for (const lab::Thread& known : all()) {
    if (known.id == id) {
      return;
    }
    host = known.id > 0 && (known.process == process || known.process == parent) ? known.host : host;
  }
  if (const lab::Thread* thread = host < agents_.size()
                                      ? page_.enrol(id, process, static_cast<std::uint32_t>(host), false)
                                      : nullptr) {
    const auto place = static_cast<std::size_t>(thread - page_.threads.data());
    watched_.resize(all().size());
    watched_[place] = {.id = id, .may_run = true, .is_adopted = true, .adopted_ns = page_.now_ns};
  }
}

// It takes the place of what was adopted, or of what it was before an exec.
void Threads::note_enrolled(std::size_t place) {
  const pid_t id = all()[place].id;
  for (std::size_t other = 0; other < watched_.size(); ++other) {
    if (watched_[other].id == id) {
      free(other);
    }
  }
  watched_[place] = {.id = id, .may_run = true, .adopted_ns = page_.now_ns};
}

void Threads::free(std::size_t place) {
  lab::Thread& thread = all()[place];
  page_.stop(thread, Doing::awaiting_time);
  page_.deadline_of(thread) = 0;
  watched_[place] = {};
  thread.id = 0;
  ++page_.threads_freed;
}

void Threads::note_stirred() {
  std::array<std::uint64_t, std::tuple_size_v<decltype(page_.stirred_processes)>> processes{};
  std::ranges::transform(page_.stirred_processes, processes.begin(),
                         [](auto& word) { return word != 0 ? word.exchange(0) : 0; });
  // For each host, the first kind of wait that may have ended.
  std::vector<int> woken(agents_.size(), static_cast<int>(Doing::awaiting_host) + 1);
  const auto widen = [&](std::size_t host, Doing doing) {
    woken[host] = std::min(woken[host], static_cast<int>(doing));
  };
  bool reaches_all = page_.has_sent.exchange(false);
  for (std::uint32_t place = 0; place < agents_.size(); ++place) {
    lab::Host& host = page_.host(place);
    if (host.stirred.exchange(false)) {
      widen(place, has_streams_ ? Doing::awaiting_traffic : Doing::awaiting_host);
      reaches_all = reaches_all || (has_streams_ && (!page_.has_links || host.wired_network > 0));
    }
    if (host.got_traffic.exchange(false)) {
      widen(place, Doing::awaiting_traffic);
      for (std::uint32_t mate = 0; host.wired_network > 0 && mate < agents_.size(); ++mate) {
        if (page_.host(mate).wired_network == host.wired_network) {
          widen(mate, Doing::awaiting_traffic);
        }
      }
    }
    if (host.all_stirred.exchange(false)) {
      widen(place, Doing::parked);
    }
  }
  for (std::size_t place = 0; reaches_all && place < agents_.size(); ++place) {
    widen(place, Doing::awaiting_traffic);
  }
  watched_.resize(all().size());
  for (std::size_t place = 0; place < watched_.size(); ++place) {
    const lab::Thread& thread = page_.threads[place];
    if (thread.id <= 0) {
      continue;
    }
    if (thread.id != watched_[place].id) {
      note_enrolled(place);
    }
    const Doing doing = thread.doing;
    const auto bit = static_cast<std::uint32_t>(thread.process);
    const bool of_stirred = (processes[bit / 64 % processes.size()] >> (bit % 64) & 1U) != 0;
    watched_[place].may_run |= doing == Doing::running || static_cast<int>(doing) >= woken[thread.host] ||
                               (of_stirred && doing >= Doing::awaiting_process);
  }
}

char Threads::state_of(std::size_t place) {
  Descriptor& status = watched_[place].status;
  if (!status) {
    status = Descriptor(open(task_file(all()[place], "stat").c_str(), O_RDONLY | O_CLOEXEC));
    if (!status && errno != ENOENT && errno != ESRCH) {
      throw system_failure("look at a participant's thread");
    }
  }
  std::array<char, 48> text{};  // "ID (NAME) STATE", and then only numbers
  const std::string_view line(text.data(),
                              std::max<ssize_t>(0, pread(status.get(), text.data(), text.size(), 0)));
  const std::size_t at = line.rfind(')');
  return at == std::string_view::npos || line[at + 2] == 'Z' ? ended : line[at + 2];
}

// What the tap has not charged, since it is not in the program or cannot interrupt it.
bool Threads::is_overdrawn(std::size_t place) const {
  const lab::Thread& thread = all()[place];
  const auto used_ns =
      static_cast<double>(number_after(read_if_present(task_file(thread, "schedstat")), "").value_or(0));
  const double uncharged_ns = used_ns - static_cast<double>(thread.cpu_charged_ns);
  const std::int64_t since_ns = std::max<std::int64_t>(thread.busy_until_ns, watched_[place].adopted_ns);
  return uncharged_ns - static_cast<double>(std::chrono::nanoseconds(time_to_park).count()) >
         static_cast<double>(page_.now_ns - since_ns) * page_.host(thread.host).core_speed;
}

bool Threads::holds_clock(std::size_t place, Clock::duration stood) {
  lab::Thread& thread = all()[place];
  Watched& watched = watched_[place];
  const char state = state_of(place);
  if (state == ended) {
    free(place);
    return false;
  }
  const bool is_agent = thread.process == agents_[thread.host];
  if (is_agent && (state != 'S' || thread.doing == Doing::running)) {
    return true;
  }
  watched.is_stuck = state == 'D' && (watched.is_stuck || stood > longest_disk_wait);
  if (state != 'R' && (state != 'D' || watched.is_stuck)) {
    // It is in a call that the tap has not taken over, or a signal has stopped it.
    if (Doing running = Doing::running; thread.doing.compare_exchange_strong(running, Doing::awaiting_host)) {
      --page_.running;
      page_.stop(thread, Doing::awaiting_host);
    }
    watched.may_run = false;
    return false;
  }
  if (watched.is_adopted) {
    tgkill(thread.process, thread.id, lab::clock_signal);  // If it has the tap, it enrols
  }
  if (thread.doing == Doing::awaiting_host) {
    page_.stir(thread);  // It may stop again without a word
  }
  if (state == 'R' && (!thread.is_charged || presses_ || stood > time_to_park) && is_overdrawn(place)) {
    presses_ = true;
    return false;
  }
  return true;
}

bool Threads::are_still(Clock::duration stood) {
  const std::uint32_t stops = page_.stops;
  note_stirred();
  for (std::size_t tried = 0; tried < watched_.size(); ++tried) {
    const std::size_t place = (last_running_ + tried) % watched_.size();
    if (watched_[place].may_run && holds_clock(place, stood)) {
      last_running_ = place;
      return false;
    }
  }
  const std::size_t known = watched_.size();
  const pid_t last_id = last_id_;
  adopt_newcomers();
  const auto is_new = [](const Watched& one) { return one.is_adopted && !one.status; };
  return page_.stops == stops && all().size() == known &&
         (last_id == last_id_ || std::ranges::none_of(watched_, is_new));
}

bool Threads::want_a_slice() {
  for (std::uint32_t host = 0; host < agents_.size(); ++host) {
    if (page_.host(host).parked > 0) {
      return true;
    }
  }
  return presses_;
}

std::int64_t Threads::next_deadline_ns() const {
  std::int64_t next_ns = lab::never_ns;
  for (const std::int64_t deadline_ns : std::span(page_.deadlines_ns).first(all().size())) {
    next_ns = deadline_ns > 0 ? std::min(next_ns, deadline_ns) : next_ns;
  }
  return next_ns;
}

// One that has not gone on since the last time may have had its signal just before it slept.
void Threads::wake_due() {
  presses_ = false;
  watched_.resize(all().size());
  const std::int64_t now_ns = page_.now_ns;
  for (std::size_t place = 0; place < watched_.size(); ++place) {
    std::int64_t deadline_ns = page_.deadlines_ns[place];
    if (deadline_ns == 0 || deadline_ns > now_ns ||
        !page_.deadlines_ns[place].compare_exchange_strong(deadline_ns, lab::Page::fired)) {
      continue;
    }
    lab::Thread& thread = page_.threads[place];
    presses_ = presses_ || deadline_ns == lab::Page::fired;
    std::atomic_ref(thread.alarm.tv_sec) = 0;
    tgkill(thread.process, thread.id, lab::clock_signal);
    watched_[place].may_run = true;
  }
}

void Threads::wake_parked() {
  std::vector<bool> woken(agents_.size());
  for (std::uint32_t place = 0; place < agents_.size(); ++place) {
    lab::Host& host = page_.host(place);
    if (host.horizon_ns <= page_.now_ns || host.parked == 0) {
      const std::int64_t turn = turn_ns(host.parked, host.cores);
      // Busy hosts have their turns at the same instants, and so on all of this machine's cores.
      host.horizon_ns = std::max(
          {host.horizon_ns.load(), page_.now_ns + lab::slice_ns, ((page_.now_ns / turn) + 1) * turn});
      host.charge_period_ns = std::llround(static_cast<double>(turn) / charges_in_a_turn *
                                           std::min(1.0, host.cores) * host.core_speed);
    }
    if (!page_.is_metered || host.busy_until_ns < host.horizon_ns) {
      woken[place] = host.parked.exchange(0) > 0;
    }
    if (woken[place]) {
      lab::wake_all(host.slices);
    }
  }
  if (std::ranges::count(woken, true) == 0) {
    return;
  }
  for (std::size_t place = 0; place < watched_.size(); ++place) {
    const lab::Thread& thread = page_.threads[place];
    watched_[place].may_run |= thread.id > 0 && thread.doing == Doing::parked && woken[thread.host];
  }
}

}  // namespace discobench
