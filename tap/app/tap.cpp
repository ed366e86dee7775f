// The wire tap as a library that is loaded into somebody's program, and into all that this starts. Each
// process that sends RTPS is a participant.
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "tap/app/blocks.hpp"
#include "tap/app/domain_guard.hpp"
#include "tap/app/handover.hpp"
#include "tap/app/lab_interface.hpp"
#include "tap/app/raw_waits.hpp"
#include "tap/clock/background.hpp"
#include "tap/clock/slowdown.hpp"
#include "tap/lab.hpp"
#include "tap/sockets/socket_log.hpp"
#include "tap/wire_watch.hpp"

namespace discobench::app {
namespace {

/// RTPX is RTI's, and RTCP begins Fast DDS's messages over TCP.
bool begins_as_rtps(const msghdr& message) {
  std::array<std::uint8_t, 4> room{};
  const std::string_view magic(reinterpret_cast<const char*>(room.data()), copy_start(message, room).size());
  return magic == "RTPS" || magic == "RTPX" || magic == "RTCP";
}

class AppTap final : public DatagramWatcher, public Confinement {
 public:
  AppTap(std::string supervisor, const TapSettings& settings, std::span<char> blocks)
      : supervisor_(std::move(supervisor)),
        settings_(settings),
        blocks_(blocks, settings.blocks),
        meter_({&blocks_.own()}),
        tap_(meter_, {}),
        domain_(settings.domain, settings.wire.served),
        lab_(settings.interface.data()),
        socket_log_(supervisor_ + std::to_string(testapp_sockets_fd)) {
    tap_.loss.start(settings.loss, settings.loss_seed, settings.index);
    tap_.watcher = this;
    tap_.confinement = this;
    LabInterface::installed = &lab_;
    SocketLog::installed = settings.logs_sockets ? &socket_log_ : nullptr;
    Tap::installed = &tap_;
  }

  ssize_t send(int fd, const msghdr& message, const std::function<ssize_t(const msghdr&)>& onward) override {
    SocketEnd destination = begins_as_rtps(message) ? destination_of(fd, message) : SocketEnd();
    if (!destination) {
      return onward(message);
    }
    if (is_tcp(fd)) {
      end_as_unmeasurable(blocks_.first(), "it sends RTPS over TCP; give it a profile with only UDP");
    }
    const DomainGuard::Ruling ruling = domain_.sending(gather(message, 65536), destination.port());
    if (!ruling.trespass.empty()) {
      end_as_unmeasurable(blocks_.first(), ruling.trespass.c_str());
    }
    std::optional<std::vector<std::uint8_t>> controls = lab_.controls_for(fd, message);
    if (!controls && !has_dropped_.exchange(true)) {
      dprintf(STDERR_FILENO, "discobench drops the RTPS that would leave by another interface than %s\n",
              lab_.name().c_str());
    }
    if (!controls || !ruling.passes) {
      return size_of(message);
    }
    return onward({destination.get(), destination.size, message.msg_iov, message.msg_iovlen, controls->data(),
                   controls->size()});
  }

  [[nodiscard]] unsigned multicast_interface() const override { return lab_.index(); }

  // A participant that finds no free port never sends.
  void refused(std::uint32_t port) override {
    if (domain_.is_well_known(port)) {
      std::call_once(claimed_, [this] { claim(); });
    }
  }

  void sending(rtps::Bytes datagram) override {
    if (rtps::sender_hash(datagram) != 0) {
      std::call_once(claimed_, [this] { claim(); });
      std::call_once(begun_, [this] { begin(); });
      watch().sending(datagram);
    }
  }

  void received(rtps::Bytes datagram) override {
    if (rtps::is_rtps(datagram)) {
      domain_.received(datagram);
      watch().received(datagram);
    }
  }

 private:
  WireWatch& watch() {
    std::call_once(watching_, [this] { watch_.emplace(settings_.wire, meter_); });
    return *watch_;  // NOLINT(bugprone-unchecked-optional-access)
  }

  void claim() {
    if (!blocks_.take_one()) {
      end_as_unmeasurable(
          blocks_.first(),
          settings_.blocks == 1
              ? "it has participants in several processes; if it launches a robot, give `robots` in "
                "place of `participants`"
              : "it has started more participants than the limit of 256");
    }
  }

  void begin() {
    meter_.counters().enabled_ns = run_now_ns();
    start_in_background([this] { attend(); });
  }

  void attend() {
    constexpr int looks_between_checks = 4;
    constexpr timespec period{0, std::chrono::nanoseconds(wire_look_period).count()};
    const int orders = open((supervisor_ + std::to_string(orders_fd)).c_str(), O_RDONLY | O_CLOEXEC);
    std::uint32_t obeyed = 0;
    for (int look = 0; orders >= 0; ++look) {
      syscall(SYS_futex, &settings_.orders_size, FUTEX_WAIT, obeyed, &period);
      while (obeyed < settings_.orders_size) {
        obeyed += obey(orders);
      }
      if (clocks_are_modelled() && look % looks_between_checks == 0 && has_raw_wait()) {
        end_as_unmeasurable(
            meter_.counters(),
            "it waits without the C library, as programs in Go do, so no clock but the real one can reach "
            "it; leave `slowdown` and `host_cores` out");
      }
      watch().look();
    }
  }

  /// Gives the order's size.
  std::uint32_t obey(int fd) {
    Order order;
    ssize_t size = read(fd, &order, sizeof order);
    if (size != sizeof order) {
      end_as_unmeasurable(meter_.counters(),
                          "it has closed the descriptor that the tap reads its orders from");
    }
    if (order.outage_until_ns != 0) {
      tap_.outage.schedule(settings_.address.data(), order.outage_from_ns, order.outage_until_ns);
      return static_cast<std::uint32_t>(size);
    }
    WireGoal goal{order.number, order.peers, order.awaits_departing != 0, order.heard_since_ns};
    goal.gone.resize(order.gone);
    goal.departing.resize(order.departing);
    for (std::vector<std::uint64_t>* names : {&goal.gone, &goal.departing}) {
      size += read(fd, names->data(), names->size() * sizeof(std::uint64_t));
    }
    watch().tracker.aim(goal);
    return static_cast<std::uint32_t>(size);
  }

  std::string supervisor_;
  const TapSettings& settings_;
  Blocks blocks_;
  Meter meter_;
  Tap tap_;
  DomainGuard domain_;
  LabInterface lab_;
  SocketLog socket_log_;
  std::atomic<bool> has_dropped_ = false;
  std::once_flag claimed_;
  std::once_flag begun_;
  std::once_flag watching_;
  std::optional<WireWatch> watch_;
};

[[gnu::constructor]] void install() {
  const char* supervisor = secure_getenv(supervisor_variable);
  if (supervisor == nullptr) {
    return;
  }
  const std::span<char> shared = map_whole(supervisor + std::to_string(settings_fd));
  const std::span<char> blocks = map_whole(supervisor + std::to_string(testapp_counters_fd));
  if (!shared.empty() && !blocks.empty()) {
    const auto& settings = *reinterpret_cast<const TapSettings*>(shared.data());
    slow_clocks_down(settings.wire.slowdown);
    if (const char* fault = join_lab(settings.lab_page.data(), settings.lab_host, settings.address.data())) {
      end_as_unmeasurable(*reinterpret_cast<Counters*>(blocks.data()), fault);
    }
    // Never deleted: the library's threads may outlast the destructors.
    [[maybe_unused]] static const auto* const tap = new AppTap(supervisor, settings, blocks);
  }
}

}  // namespace
}  // namespace discobench::app
