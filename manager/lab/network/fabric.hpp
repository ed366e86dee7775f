// The local lab's network namespaces, and the bridge that joins them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/file.hpp"
#include "proto/network.pb.h"

namespace discobench {

/// Hosts go by their places, from 0. Make it in the namespace that is to have the bridge.
class Fabric {
 public:
  explicit Fabric(unsigned hosts);

  [[nodiscard]] std::uint32_t hosts() const { return static_cast<std::uint32_t>(of_hosts_.size()); }
  /// The index of each host's port, in the bridge's namespace.
  [[nodiscard]] const std::vector<int>& ports() const { return ports_; }

  /// The calling thread is in the host's namespace meanwhile, and so is all that it starts.
  void within(std::uint32_t host, const std::function<void()>& work) const;
  // Each gives its program these commands there, and throws if that fails.
  void ip(std::uint32_t host, const std::string& commands) const;
  void nft(std::uint32_t host, const std::string& commands) const;
  void tc(std::uint32_t host, const std::string& commands) const;
  /// As JSON.
  [[nodiscard]] std::string nft_table(std::uint32_t host, const std::string& table) const;

  /// It holds until the next call. No host may have moved.
  void set_wiring(const v1::Wiring& wiring);
  [[nodiscard]] const v1::Wiring& wiring() const { return wiring_; }
  /// Gives the host the address that it has after so many moves. The others are not told.
  void set_moves(std::uint32_t host, unsigned moves);
  [[nodiscard]] unsigned moves(std::uint32_t host) const { return moves_.at(host); }
  /// Whether it has moved, and has had no unicast at its present address.
  [[nodiscard]] bool is_unreached(std::uint32_t host) const;

  /// Whether the kernel's bridge carries the frames.
  void set_bridged(bool bridged);
  /// With them, hosts send frames of 64 KiB and no checksum, which only the bridge can carry.
  void set_offloads(bool on);
  /// While the bridge carries the frames. The host keeps its carrier, so its programs see only silence.
  void set_cut_off(std::uint32_t host, bool cut_off) const;

 private:
  /// The first so many.
  void wire_hosts(std::uint32_t count);

  Descriptor hub_;
  std::vector<Descriptor> of_hosts_;
  std::vector<int> ports_;
  Descriptor netlink_;
  v1::Wiring wiring_;
  std::vector<unsigned> moves_;
  bool bridged_ = true;
  bool offloads_ = true;
};

}  // namespace discobench
