#include "agent/host/capture.hpp"

#include <fcntl.h>
#include <pcap/pcap.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <array>

#include "common/error.hpp"
#include "common/file.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

constexpr long max_file_bytes = 256 << 20;
constexpr int kernel_buffer_bytes = 32 << 20;
constexpr int batch_ms = 10;  // How long the kernel may hold packets back
constexpr std::size_t piece_bytes = 1 << 20;

}  // namespace

Capture::Capture(const std::string& address, bool with_tcp, std::filesystem::path file)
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

  // The later fragments of a datagram have no ports.
  const std::string wanted = fmt::format(
      "(host {} or host 127.0.0.1 or host ::1 or dst net 224.0.0.0/4 or dst net ff00::/8) and "
      "(udp dst portrange {}-65535 or (udp and ip[6:2] & 0x1fff != 0) or ip6[6] == 44{})",
      address, port::base, with_tcp ? " or (tcp and not port 22)" : "");
  bpf_program filter{};
  require(pcap_compile(source_.get(), &filter, wanted.c_str(), 1, PCAP_NETMASK_UNKNOWN) == 0);
  const int filtered = pcap_setfilter(source_.get(), &filter);
  pcap_freecode(&filter);
  require(filtered == 0 && pcap_setnonblock(source_.get(), 1, problem.data()) == 0);
  sink_.reset(pcap_dump_open(source_.get(), file_.c_str()));
  require(sink_ != nullptr);
  thread_ = std::jthread([this](const std::stop_token& stop) { keep(stop); });
}

void Capture::keep(const std::stop_token& stop) {
  // After the request to stop, a few more rounds bring in what the kernel was holding back.
  for (int last_rounds = 3; last_rounds > 0 && !full_; last_rounds -= stop.stop_requested() ? 1 : 0) {
    pollfd ready{.fd = pcap_get_selectable_fd(source_.get()), .events = POLLIN};
    poll(&ready, 1, 2 * batch_ms);
    while (!full_ &&
           pcap_dispatch(source_.get(), -1, pcap_dump, reinterpret_cast<u_char*>(sink_.get())) > 0) {
      full_ = pcap_dump_ftell(sink_.get()) > max_file_bytes;
    }
  }
}

void Capture::deliver(const std::function<void(std::string)>& take) {
  thread_ = {};
  if (pcap_stat counts{}; full_ || pcap_dump_flush(sink_.get()) != 0) {
    spdlog::warn("the capture ends early: it has reached 256 MiB, or the disk is full");
  } else if (pcap_stats(source_.get(), &counts) == 0 && counts.ps_drop > 0) {
    spdlog::warn("the capture lacks {} packets, which came faster than they could be written",
                 counts.ps_drop);
  }
  sink_.reset();
  const Descriptor file(checked(open(file_.c_str(), O_RDONLY | O_CLOEXEC), "open the capture"));
  for (std::string piece; !(piece = read_all(file.get(), piece_bytes)).empty();) {
    take(std::move(piece));
  }
}

}  // namespace discobench
