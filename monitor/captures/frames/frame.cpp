#include "monitor/captures/frames/frame.hpp"

#include <pcap/dlt.h>

namespace discobench::captures {

std::optional<LinkType> link_type_of(int number) {
  constexpr int raw_in_files = 101;
  switch (number) {
    case DLT_EN10MB:
      return LinkType::ethernet;
    case DLT_LINUX_SLL:
      return LinkType::linux_cooked;
    case DLT_LINUX_SLL2:
      return LinkType::linux_cooked_2;
    case DLT_NULL:
    case DLT_LOOP:
      return LinkType::bsd_loopback;
    case raw_in_files:
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return LinkType::none;
    default:
      return std::nullopt;
  }
}

}  // namespace discobench::captures
