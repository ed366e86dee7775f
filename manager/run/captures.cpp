#include "manager/run/captures.hpp"

#include <fcntl.h>
#include <pcap/pcap.h>
#include <unistd.h>

#include <memory>
#include <set>

#include "common/packet.hpp"
#include "proto/socket_log.hpp"

namespace discobench {
namespace {

using PcapReader = std::unique_ptr<pcap_t, void (*)(pcap_t*)>;

/// Null if the agent has sent nothing.
PcapReader reader_of(const Descriptor& pieces) {
  std::array<char, PCAP_ERRBUF_SIZE> problem{};
  const std::string path = "/proc/self/fd/" + std::to_string(pieces.get());
  return {pieces ? pcap_open_offline(path.c_str(), problem.data()) : nullptr, pcap_close};
}

template <typename Visit>
void for_each_packet(const PcapReader& reader, Visit visit) {
  pcap_pkthdr* header = nullptr;
  for (const u_char* frame = nullptr; reader && pcap_next_ex(reader.get(), &header, &frame) == 1;) {
    if (const std::optional<HostPacket> packet = read_host_packet({frame, header->caplen})) {
      visit(*packet, header, frame);
    }
  }
}

/// The same at the sender and at each receiver.
auto identity_of(const HostPacket& packet) {
  const bool is_later = packet.kind == HostPacket::Kind::later_fragment;
  return std::tuple(packet.kind, packet.source, packet.destination, packet.number,
                    is_later ? packet.fragment_id : std::nullopt, payload_digest(packet.payload));
}

/// Before its first step and after its last, the clock followed the real one.
timeval on_models_clock(timeval real, const v1::ModelReport& model) {
  const auto& steps = model.step_wall_ns();
  if (steps.empty()) {
    return real;
  }
  const std::int64_t real_ns = (real.tv_sec * 1'000'000'000) + (real.tv_usec * 1000);
  const auto next = static_cast<int>(std::ranges::upper_bound(steps, real_ns) - steps.begin());
  const int step = std::max(0, next - 1);
  const std::int64_t ns =
      model.step_model_ns(step) + (next == 0 || next == steps.size() ? real_ns - steps[step] : 0);
  return {ns / 1'000'000'000, ns % 1'000'000'000 / 1000};
}

}  // namespace

CaptureFiles::CaptureFiles(std::vector<std::filesystem::path> files)
    : files_(std::move(files)), pieces_(files_.size()) {
  for (const std::filesystem::path& file : files_) {
    std::filesystem::create_directories(file.parent_path());
    std::filesystem::remove(file);
  }
}

void CaptureFiles::add(std::size_t host, std::string_view piece) {
  if (!pieces_.at(host)) {
    std::string name = files_[host].string() + ".XXXXXX";
    pieces_[host] = Descriptor(checked(mkostemp(name.data(), O_CLOEXEC), "create " + files_[host].string()));
    unlink(name.c_str());
  }
  write_all(pieces_[host].get(), piece, files_[host].string());
}

void CaptureFiles::write(const v1::ModelReport& model) const {
  std::set<decltype(identity_of({}))> sent;
  for (const Descriptor& pieces : pieces_) {
    for_each_packet(reader_of(pieces), [&](const HostPacket& packet, auto... /*frame*/) {
      if (packet.sent_here && packet.kind != HostPacket::Kind::segment) {
        sent.insert(identity_of(packet));
      }
    });
  }
  for (std::size_t host = 0; host < files_.size(); ++host) {
    const PcapReader reader = reader_of(pieces_[host]);
    if (!reader) {
      continue;
    }
    write_private_file(files_[host], "");
    const std::unique_ptr<pcap_dumper_t, void (*)(pcap_dumper_t*)> sink(
        pcap_dump_open(reader.get(), files_[host].c_str()), pcap_dump_close);
    if (!sink) {
      throw system_failure("write " + files_[host].string());
    }
    ConnectionFilter connections;
    for_each_packet(reader, [&](const HostPacket& packet, const pcap_pkthdr* header, const u_char* frame) {
      if (connections.keeps(packet, [&] { return sent.contains(identity_of(packet)); })) {
        pcap_pkthdr stamped = *header;
        stamped.ts = on_models_clock(header->ts, model);
        pcap_dump(reinterpret_cast<u_char*>(sink.get()), &stamped, frame);
      }
    });
    checked(pcap_dump_flush(sink.get()), "write " + files_[host].string());
  }
}

}  // namespace discobench
