#include "manager/run/captures.hpp"

#include <fcntl.h>
#include <pcap/pcap.h>
#include <unistd.h>

#include <cmath>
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

/// The agent's last frame has no packet, and marks the end.
template <typename Visit>
void for_each_frame(const PcapReader& reader, Visit visit) {
  pcap_pkthdr* header = nullptr;
  for (const u_char* frame = nullptr; reader && pcap_next_ex(reader.get(), &header, &frame) == 1;) {
    visit(read_host_packet({frame, header->caplen}), header, frame);
  }
}

/// The same at the sender and at each receiver.
auto identity_of(const HostPacket& packet) {
  const bool is_later = packet.kind == HostPacket::Kind::later_fragment;
  return std::tuple(packet.kind, packet.source, packet.destination, packet.number,
                    is_later ? packet.fragment_id : std::nullopt, payload_digest(packet.payload));
}

std::int64_t ns_of(timeval time) {
  return (time.tv_sec * 1'000'000'000) + (time.tv_usec * 1000);
}

/// Before its first step and after its last, the clock followed the real one.
std::int64_t on_models_clock(std::int64_t real_ns, const v1::ModelReport& model) {
  const auto& steps = model.step_wall_ns();
  const auto next = static_cast<int>(std::ranges::upper_bound(steps, real_ns) - steps.begin());
  const int step = std::max(0, next - 1);
  return model.step_model_ns(step) + (next == 0 || next == steps.size() ? real_ns - steps[step] : 0);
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

void CaptureFiles::write(const v1::ModelReport& model, double slowdown) const {
  std::set<decltype(identity_of({}))> sent;
  std::int64_t first_ns = INT64_MAX;
  for (const Descriptor& pieces : pieces_) {
    for_each_frame(reader_of(pieces),
                   [&](const auto& packet, const pcap_pkthdr* header, const u_char* /*frame*/) {
                     first_ns = std::min(first_ns, ns_of(header->ts));
                     if (packet && packet->sent_here && packet->kind != HostPacket::Kind::segment) {
                       sent.insert(identity_of(*packet));
                     }
                   });
  }
  // Leases and periods run on the participants' clock.
  const auto on_own_clock = [&](std::int64_t real_ns) {
    const std::int64_t ns = model.step_wall_ns().empty()
                                ? first_ns + std::llround(static_cast<double>(real_ns - first_ns) / slowdown)
                                : on_models_clock(real_ns, model);
    return timeval{ns / 1'000'000'000, ns % 1'000'000'000 / 1000};
  };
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
    for_each_frame(reader, [&](const auto& packet, const pcap_pkthdr* header, const u_char* frame) {
      if (!packet || connections.keeps(*packet, [&] { return sent.contains(identity_of(*packet)); })) {
        pcap_pkthdr stamped = *header;
        stamped.ts = on_own_clock(ns_of(header->ts));
        pcap_dump(reinterpret_cast<u_char*>(sink.get()), &stamped, frame);
      }
    });
    checked(pcap_dump_flush(sink.get()), "write " + files_[host].string());
  }
}

}  // namespace discobench
