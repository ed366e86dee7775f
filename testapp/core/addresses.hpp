// What the addresses in a QoS file imply, and which of the lab's take their place.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "proto/participant.pb.h"

namespace discobench {

/// An address, a host's name or an interface's name.
bool is_loopback_name(const std::string& name);
bool is_multicast_address(const std::string& address);

/// The same assignment for a participant that uses only its host's loopback interface.
v1::Assignment on_loopback(v1::Assignment assignment);

/// With only the participant's own domain, and those of its peers that the layout lets it know.
v1::Assignment as_laid_out(v1::Assignment assignment);

/// With no `second_address` unless both interfaces are to be used.
v1::Assignment on_interfaces(v1::Assignment assignment, v1::Interfaces interfaces);

/// What a file means that names so many interfaces other than loopback, unless the key says. One stands for
/// the site's.
v1::Interfaces interfaces_in_force(const v1::Tuning& wanted, std::size_t named, v1::Interfaces with_none);

/// On its robot's own network; empty without one.
std::string wired_address(const v1::Assignment& assignment);

struct Target {
  std::string address;
  std::uint32_t port = 0;  // 0 stands for the library's own range of ports
};

/// The unicast peers to which a participant announces itself.
class PeerList {
 public:
  void add(const std::string& address, std::uint32_t port);

  [[nodiscard]] bool empty() const { return ports_.empty(); }
  [[nodiscard]] bool only_loopback() const { return ports_.size() == 1 && ports_.contains(""); }
  void describe(v1::Resolution::Shape& shape) const;
  /// The most that it spells out for one host; 0 if it leaves them to the library.
  [[nodiscard]] std::uint32_t ports() const;
  /// The same list with addresses that are reserved for documentation.
  [[nodiscard]] std::vector<Target> stand_ins(bool ipv6) const;
  /// Every host that the assignment has, if the list is all that finds peers. Beside multicast, as many as it
  /// has.
  [[nodiscard]] std::vector<Target> in_lab(const v1::Assignment& assignment, bool beside_multicast) const;

 private:
  std::map<std::string, std::set<std::uint32_t>> ports_;  // By address; that of loopback is empty
};

/// The address reserved for documentation that has this number, from 1.
std::string stand_in(std::size_t number, bool ipv6);

}  // namespace discobench
