// How participants find each other: what the file's interfaces and peers imply, and the lab's in their place.
#pragma once

#include <string>
#include <vector>

#include "testapp/core/addresses.hpp"
#include "testapp/cyclonedds/draft.hpp"

namespace discobench::cyclonedds {

class Discovery {
 public:
  explicit Discovery(Draft& draft) : draft_(draft) {}

  void choose(const v1::Configuration& configuration);
  void state_limits(bool secure);
  void place(const v1::Assignment& given);
  /// Only the peers: a real program finds its own interface and id.
  void deploy(const v1::Assignment& assignment);

 private:
  /// Gives what the file's interfaces leave of <AllowMulticast>.
  std::string replace_interfaces();
  void replace_peers(const v1::Tuning& wanted);
  void place_peers(const v1::Assignment& assignment);
  void write_peers(const std::vector<Target>& targets);

  Draft& draft_;
  PeerList peers_;
  bool loopback_ = false;
  std::size_t interfaces_named_ = 0;  // Besides loopback
  bool prefers_multicast_ = false;
  bool lacks_multicast_ = false;  // The file's interface does
};

}  // namespace discobench::cyclonedds
