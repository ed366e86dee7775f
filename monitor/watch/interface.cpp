#include "monitor/watch/interface.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <pcap/pcap.h>
#include <poll.h>

#include <filesystem>

#include "common/file.hpp"
#include "common/text.hpp"

namespace discobench::watch {
namespace {

constexpr int kernel_buffer_bytes = 64 << 20;
constexpr int batch_ms = 50;  // How long the kernel may hold frames back
constexpr int most_in_batch = 4096;
constexpr auto between_looks = std::chrono::milliseconds(200);
/// libpcap's name for all interfaces.
constexpr std::string_view every_interface = "any";

struct LinkState {
  bool exists = false;
  bool is_up = false;
  std::vector<rtps::Address> addresses;
  std::set<std::string> names;  // Of all that there are
};

LinkState state_of(const std::string& name) {
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "list the interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, freeifaddrs);
  LinkState state;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    state.names.insert(one->ifa_name);
    if (name != every_interface && name != one->ifa_name) {
      continue;
    }
    state.exists = true;
    state.is_up = state.is_up || (one->ifa_flags & IFF_RUNNING) != 0;
    if (const int family = one->ifa_addr != nullptr ? one->ifa_addr->sa_family : AF_UNSPEC;
        family == AF_INET) {
      const in_addr& address = reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr;
      state.addresses.push_back(
          rtps::address_of({reinterpret_cast<const std::uint8_t*>(&address), sizeof address}));
    } else if (family == AF_INET6) {
      state.addresses.push_back(
          rtps::address_of(reinterpret_cast<const sockaddr_in6*>(one->ifa_addr)->sin6_addr.s6_addr));
    }
  }
  return state;
}

std::int64_t epoch_now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count() -
         to_ns(Clock::now());
}

}  // namespace

Interface::Interface(std::string name)
    : name_(std::move(name)), handle_(nullptr, pcap_close), epoch_ns_(epoch_now_ns()) {
  if (const LinkState state = state_of(name_); !state.exists) {
    throw bad_input(
        {"--interface"}, "there is no interface " + quote(name_),
        "this host has " + join({state.names.begin(), state.names.end()}, ", ") + "; `any` is all of them");
  }
  open();
}

void Interface::open() {
  std::array<char, PCAP_ERRBUF_SIZE> problem{};
  handle_.reset(pcap_create(name_.c_str(), problem.data()));
  if (!handle_) {
    throw failure(fmt::format("cannot capture on {}: {}", quote(name_), problem.data()));
  }
  pcap* const handle = handle_.get();
  pcap_set_promisc(handle, name_ != every_interface
                               ? 1
                               : 0);  // For the groups that this host has not joined, and a mirror port
  pcap_set_timeout(handle, batch_ms);
  pcap_set_buffer_size(handle, kernel_buffer_bytes);
  pcap_set_tstamp_precision(handle, PCAP_TSTAMP_PRECISION_NANO);
  const int status = pcap_activate(handle);
  if (status == PCAP_ERROR_PERM_DENIED || status == PCAP_ERROR_PROMISC_PERM_DENIED) {
    // A bundle's programs run through its loader, which would pass the right on to any program.
    const std::filesystem::path program = std::filesystem::canonical("/proc/self/exe");
    throw bad_input(
        {"--interface"}, "there is no right to capture packets on " + quote(name_),
        (program.filename() == "discobench-loader"
             ? "run it with sudo"
             : "grant it with `sudo setcap cap_net_raw+ep " + shell_quoted(program.string()) + "`") +
            ", or use the unit discobench-watch.service");
  }
  dropped_ = 0;
  bpf_program filter{};
  const bool ready = status >= 0 && pcap_compile(handle, &filter, "udp", 1, PCAP_NETMASK_UNKNOWN) == 0 &&
                     pcap_setfilter(handle, &filter) == 0 && pcap_setnonblock(handle, 1, problem.data()) == 0;
  pcap_freecode(&filter);
  const std::optional<LinkType> link = ready ? captures::link_type_of(pcap_datalink(handle)) : std::nullopt;
  if (link) {
    link_ = *link;
  } else if (status == PCAP_ERROR_IFACE_NOT_UP || status == PCAP_ERROR_NO_SUCH_DEVICE ||
             !state_of(name_).is_up) {
    handle_.reset();
  } else {
    throw bad_input({"--interface"},
                    fmt::format("cannot capture on {}: {}", quote(name_),
                                ready ? "its frames cannot be read" : pcap_geterr(handle)),
                    "name an interface that carries IP, and is not in monitor mode");
  }
}

void Interface::look_after(Watch& watch) {
  Reception& reception = watch.reception;
  const std::int64_t now_ns = epoch_ns_ + to_ns(Clock::now());
  const LinkState state = state_of(name_);
  if (!state.is_up) {
    handle_.reset();
  } else if (!handle_) {
    open();
  }
  if (handle_ && reception.state == Reception::State::down) {
    watch.resume(now_ns);
  }
  reception.state = handle_ ? Reception::State::listening : Reception::State::down;
  for (const rtps::Address& own : state.addresses) {
    if (!captures::is_loopback(own)) {
      watch.capture().hosts().claim(own);
    }
  }
  if (pcap_stat counts{}; handle_ && pcap_stats(handle_.get(), &counts) == 0 && counts.ps_drop != dropped_) {
    reception.dropped += counts.ps_drop - std::exchange(dropped_, counts.ps_drop);
    reception.dropped_ns = now_ns - watch.capture().began_unix_ns;
  }
}

void Interface::feed(Watch& watch) {
  if (next_look_ == Clock::time_point()) {
    watch.advance(epoch_ns_ + to_ns(Clock::now()));
  }
  pollfd ready{.fd = handle_ ? pcap_get_selectable_fd(handle_.get()) : -1, .events = POLLIN};
  poll(&ready, 1, batch_ms);
  const Clock::time_point now = Clock::now();
  if (now >= next_look_) {
    next_look_ = now + between_looks;
    look_after(watch);
  }
  if (!handle_) {
    return;
  }
  // Setting the system's clock must not look like everybody's silence.
  if (const std::int64_t shift_ns = epoch_now_ns() - epoch_ns_;
      std::abs(shift_ns - watch.reception.shift_ns) > captures::second_ns / 10) {
    watch.reception.shift_ns = shift_ns;
  }
  // A time that lies after a gap in what was captured.
  const auto reach = [&](std::int64_t unix_ns) {
    if (unix_ns - watch.unix_ns() > captures::second_ns / 2 &&
        watch.capture().span_ns < watch.reception.dropped_ns) {
      watch.resume(unix_ns);
    }
  };
  int result = 0;
  for (int count = 0; count < most_in_batch; ++count) {
    pcap_pkthdr* header = nullptr;
    const u_char* bytes = nullptr;
    if (result = pcap_next_ex(handle_.get(), &header, &bytes); result != 1) {
      break;
    }
    const std::int64_t stamp_ns =
        (header->ts.tv_sec * captures::second_ns) + header->ts.tv_usec - watch.reception.shift_ns;
    const std::int64_t at_ns = std::min(stamp_ns, epoch_ns_ + to_ns(Clock::now()));
    reach(at_ns);
    watch.add({.at_ns = at_ns, .link = link_, .source = 1, .bytes = {bytes, header->caplen}});
  }
  if (result == 0) {
    const std::int64_t read_until_ns = epoch_ns_ + to_ns(now - std::chrono::milliseconds(3 * batch_ms));
    reach(read_until_ns);
    watch.advance(read_until_ns);
  } else if (result < 0) {
    handle_.reset();
    watch.reception.state = Reception::State::down;
  }
}

}  // namespace discobench::watch
