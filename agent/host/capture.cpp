#include "agent/host/capture.hpp"

#include <fcntl.h>
#include <pcap/pcap.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cmath>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/units.hpp"

namespace discobench {
namespace {

constexpr long max_file_bytes = 256 << 20;
constexpr int kernel_buffer_bytes = 32 << 20;
constexpr int batch_ms = 10;  // How long the kernel may hold packets back
constexpr std::size_t piece_bytes = 1 << 20;

}  // namespace

Capture::Capture(std::filesystem::path file)
    : file_(std::move(file)), source_(nullptr, pcap_close), sink_(nullptr, pcap_dump_close) {
  std::array<char, PCAP_ERRBUF_SIZE> problem{};
  source_.reset(pcap_create("any", problem.data()));
  const auto require = [&](bool succeeded) {
    if (!succeeded) {
      throw failure(std::string("cannot capture packets, for which the agent needs CAP_NET_RAW: ") +
                    (source_ ? pcap_geterr(source_.get()) : problem.data()));
    }
  };
  require(source_ != nullptr);
  pcap_set_timeout(source_.get(), batch_ms);
  pcap_set_buffer_size(source_.get(), kernel_buffer_bytes);
  require(pcap_activate(source_.get()) >= 0);
  require(pcap_set_datalink(source_.get(), DLT_LINUX_SLL) == 0);
  bpf_program filter{};
  require(pcap_compile(source_.get(), &filter, "udp or tcp", 1, PCAP_NETMASK_UNKNOWN) == 0);
  const int filtered = pcap_setfilter(source_.get(), &filter);
  pcap_freecode(&filter);
  require(filtered == 0 && pcap_setnonblock(source_.get(), 1, problem.data()) == 0);
  write_private_file(file_, "");
  sink_.reset(pcap_dump_open(source_.get(), file_.c_str()));
  require(sink_ != nullptr);
  thread_ = std::jthread([this](const std::stop_token& stop) { keep(stop); });
}

void Capture::keep(const std::stop_token& stop) {
  const auto take = [](u_char* user, const pcap_pkthdr* header, const u_char* frame) {
    auto& self = *reinterpret_cast<Capture*>(user);
    const std::optional<HostPacket> packet = read_host_packet({frame, header->caplen});
    if (packet && self.sockets_.keeps(
                      *packet, (header->ts.tv_sec * 1'000'000'000ULL) + (header->ts.tv_usec * 1000ULL))) {
      pcap_dump(reinterpret_cast<u_char*>(self.sink_.get()), header, frame);
    }
  };
  // After the request to stop, it goes on until the kernel has given up what it was holding back.
  for (auto end = Clock::time_point::max(), began = Clock::now(); began < end && !full_;) {
    began = Clock::now();
    if (stop.stop_requested()) {
      end = std::min(end, began + std::chrono::milliseconds(4 * batch_ms));
    }
    pollfd ready{.fd = pcap_get_selectable_fd(source_.get()), .events = POLLIN};
    poll(&ready, 1, 2 * batch_ms);
    pcap_dispatch(source_.get(), -1, take, reinterpret_cast<u_char*>(this));
    full_ = pcap_dump_ftell(sink_.get()) > max_file_bytes;
  }
}

void Capture::mark_end() {
  ended_us_ = ended_us_ != 0 ? ended_us_ : std::llround(unix_time() * 1e6);
}

void Capture::deliver(const std::function<void(std::string)>& take) {
  thread_ = {};
  if (!full_ && ended_us_ != 0) {  // An empty frame, so that the silence before it shows
    const std::array<u_char, 16> nothing{};
    const pcap_pkthdr header{{ended_us_ / 1'000'000, ended_us_ % 1'000'000}, nothing.size(), nothing.size()};
    pcap_dump(reinterpret_cast<u_char*>(sink_.get()), &header, nothing.data());
  }
  if (pcap_stat counts{}; full_ || pcap_dump_flush(sink_.get()) != 0) {
    spdlog::warn("the capture ends early: it has reached 256 MiB, or the disk is full");
  } else if (pcap_stats(source_.get(), &counts) == 0 && counts.ps_drop > 0) {
    spdlog::warn("the capture lacks {} packets, which came faster than they could be written",
                 counts.ps_drop);
  }
  if (!sockets_.are_known()) {
    spdlog::warn("the capture is empty, since no participant has told of a socket");
  }
  sink_.reset();
  const Descriptor file(checked(open(file_.c_str(), O_RDONLY | O_CLOEXEC), "open the capture"));
  for (std::string piece; !(piece = read_all(file.get(), piece_bytes)).empty();) {
    take(std::move(piece));
  }
}

}  // namespace discobench
