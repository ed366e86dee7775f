#include "agent/host/domain_listener.hpp"

#include <net/if.h>
#include <poll.h>

#include <charconv>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "agent/host/udp_socket.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "proto/counters.hpp"

namespace discobench {
namespace {

constexpr double longest_listening_s = 100;
constexpr std::size_t most_announcers = 100;  // Of one domain
constexpr int listening_turn_ms = 100;

struct DomainUse {
  std::set<std::string> addresses;
  std::set<std::uint32_t> ports;
};
using DomainUses = std::map<std::uint32_t, DomainUse>;

/// Ephemeral ports say nothing about a domain, and no run has one.
void add_bound_ports(std::uint32_t first_ephemeral, DomainUses& uses) {
  for (const char* table : {"/proc/self/net/udp", "/proc/self/net/udp6"}) {
    for (const std::string& line : split(read_if_present(table), '\n')) {
      std::string slot;
      std::string local;  // ADDRESS:PORT, in hexadecimal
      std::istringstream(line) >> slot >> local;
      std::uint32_t number = 0;
      std::from_chars(local.data() + (local.find(':') + 1), local.data() + local.size(), number, 16);
      if (number >= port::base && number < first_ephemeral &&
          (number - port::base) % port::usual_domain_gain != network_probe_offset) {
        uses[(number - port::base) / port::usual_domain_gain].ports.insert(number);
      }
    }
  }
}

void add_announcers(const v1::Host& host, Clock::time_point end, const std::function<bool()>& cancelled,
                    DomainUses& uses) {
  const unsigned interface = if_nametoindex(host.interface().c_str());
  std::vector<std::pair<std::uint32_t, Descriptor>> listeners;
  std::vector<pollfd> waiting;
  for (std::uint32_t domain = 0, first = port::base; first < host.first_ephemeral_port();
       ++domain, first += port::usual_domain_gain) {
    for (const char* group : announcement_groups) {
      if (const SocketAddress address(group, first);
          address.family() == AF_INET || !host.address6().empty()) {
        listeners.emplace_back(domain, open_group_socket(address, group, interface));
        waiting.push_back({listeners.back().second.get(), POLLIN});
      }
    }
  }
  while (Clock::now() < end && !cancelled()) {
    poll(waiting.data(), waiting.size(), listening_turn_ms);
    for (std::size_t place = 0; place < waiting.size(); ++place) {
      std::string magic(4, ' ');
      SocketAddress from;
      socklen_t size = SocketAddress::size();
      if (waiting[place].revents != 0 &&
          recvfrom(waiting[place].fd, magic.data(), magic.size(), 0, from.get(), &size) > 0 &&
          magic == "RTPS" && uses[listeners[place].first].addresses.size() < most_announcers) {
        uses[listeners[place].first].addresses.insert(from.text());
      }
    }
  }
}

}  // namespace

v1::ListenAnswer listen_to_domains(const v1::ListenRequest& request, const v1::Host& host,
                                   const std::function<bool()>& cancelled) {
  const bool timely = request.duration_s() > 0 && request.duration_s() <= longest_listening_s;
  if (!timely) {
    throw bad_input("the time to listen for is out of range");
  }
  DomainUses uses;
  add_announcers(host, Clock::now() + to_duration(request.duration_s()), cancelled, uses);
  add_bound_ports(host.first_ephemeral_port(), uses);  // Now that its own are closed
  v1::ListenAnswer answer;
  for (const auto& [domain, use] : uses) {
    v1::ListenAnswer::Use& said = (*answer.mutable_domains())[domain];
    said.mutable_addresses()->Add(use.addresses.begin(), use.addresses.end());
    said.mutable_ports()->Add(use.ports.begin(), use.ports.end());
  }
  return answer;
}

}  // namespace discobench
