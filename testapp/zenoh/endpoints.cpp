#include "testapp/zenoh/endpoints.hpp"

#include "common/text.hpp"
#include "testapp/zenoh/json5.hpp"

namespace discobench::zenoh {

PeerList hosts_in(const std::string& endpoints, const std::string& mode) {
  PeerList hosts;
  const std::string document = "{all: " + endpoints + "}";
  for (const Json5Value& list : values_in_json5(document)) {
    if (list.keys.size() > 1 && list.keys.back() != mode) {
      continue;
    }
    // Each is PROTOCOL/HOST:PORT, and may go on after ? or #. Any other kind of link stays within its host.
    for (const std::string& text : split(list.text, '"')) {
      if (const std::size_t slash = text.find('/'); slash != std::string::npos) {
        const std::string place = text.substr(slash + 1, text.find_first_of("?#") - slash - 1);
        const std::size_t colon = place.rfind(':');
        hosts.add(colon == std::string::npos
                      ? "localhost"
                      : replace_all(replace_all(place.substr(0, colon), "[", ""), "]", ""),
                  0);
      }
    }
  }
  return hosts;
}

}  // namespace discobench::zenoh
