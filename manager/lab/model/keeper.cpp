#include "manager/lab/model/keeper.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "common/program/lab_page.hpp"
#include "manager/lab/network/wakeups.hpp"

namespace discobench {

Keeper::Keeper(Fabric& fabric, const v1::LabModel& model, std::vector<pid_t> agents)
    : fabric_(fabric), alarm_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event descriptor")) {
  checked(ftruncate(file_.get(), static_cast<off_t>(lab::Page::size_for(model.hosts_size()))),
          "size the lab's page");
  page_ = open_lab_page(page_path());
  fabric_.set_wiring(model.wiring());
  for (std::uint32_t host = 0; const v1::Wiring::Host& own : model.wiring().hosts()) {
    page_->host(host++).wired_network = own.wired_network();
  }
  if (model.has_clock()) {
    lockstep_.emplace(*page_, model, std::move(agents));
  }
  thread_ = std::jthread(std::bind_front(&Keeper::keep, this));
}

std::string Keeper::page_path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
}

Clock::time_point Keeper::now() const {
  return lockstep_ ? from_ns(page_->now_ns) : Clock::now();
}

void Keeper::wake() const {
  eventfd_write(alarm_.get(), 1);
}

void Keeper::keep(const std::stop_token& stop) {
  ask_for_prompt_wakeups();
  const std::stop_callback on_stop(stop, [this] { wake(); });
  std::unique_lock lock(mutex_);
  try {
    while (!stop.stop_requested()) {
      lockstep_ ? lockstep_->go_on(lock, network_) : go_on_in_real_time(lock);
      if (is_asked_) {  // A mutex is not fair
        lock.unlock();
        is_asked_.wait(true);
        lock.lock();
      }
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void Keeper::go_on_in_real_time(std::unique_lock<std::mutex>& lock) {
  // A core is slow to wake from a long sleep, so that one ends early, and a short one follows.
  constexpr std::chrono::microseconds long_sleep{500};
  constexpr std::chrono::microseconds wakeup_time{150};
  Clock::duration wait = std::chrono::milliseconds(999);
  if (network_) {
    network_->advance(Clock::now());
    wait = std::clamp(network_->next_event() - Clock::now(), {}, wait);
  }
  std::array<pollfd, 2> sources{{{network_ ? network_->fd() : -1, POLLIN}, {alarm_.get(), POLLIN}}};
  const timespec patience{0, std::chrono::nanoseconds(wait > long_sleep ? wait - wakeup_time : wait).count()};
  lock.unlock();
  ppoll(sources.data(), sources.size(), &patience, nullptr);
  if (eventfd_t ignored = 0; sources[1].revents != 0) {
    eventfd_read(alarm_.get(), &ignored);
  }
  lock.lock();
}

void Keeper::answer(const v1::LabRequest& request, v1::LabAnswer& answer) {
  is_asked_ = true;
  const std::lock_guard lock(mutex_);
  is_asked_ = false;
  is_asked_.notify_one();
  wake();
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (page_->is_full) {
    throw failure(fmt::format("the run has over {} threads", lab::Page::most_threads));
  }
  if (request.has_lay()) {
    network_.emplace(fabric_, request.lay(), *page_, now());
  } else if (request.has_meter() && lockstep_) {
    lockstep_->meter();
  } else if (request.has_lift() && lockstep_) {
    *answer.mutable_model() = lockstep_->lift();
  } else if (!network_) {
    throw failure("the lab has no network yet");
  } else if (request.has_start_loss()) {
    network_->start_loss();
  } else if (request.has_schedule()) {
    network_->schedule(request.schedule().faults(), from_ns(request.schedule().at_ns()));
  } else if (request.has_read_network()) {
    *answer.mutable_network() = network_->read(now());
  }
}

void Keeper::clear() {
  thread_ = {};
  if (network_) {
    network_->clear();
  }
}

}  // namespace discobench
