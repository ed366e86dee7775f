#include "monitor/captures/frames/pcapng.hpp"

#include <algorithm>
#include <cmath>

namespace discobench::captures {
namespace {

enum BlockType : std::uint32_t {
  interface_block = 1,
  old_packet_block = 2,
  simple_packet_block = 3,
  packet_block = 6,
  section_block = 0x0a0d0d0a,
};
constexpr std::size_t smallest_block = 12;
constexpr std::size_t largest_block = 16 << 20;
constexpr std::size_t most_interfaces = 65'536;

}  // namespace

bool PcapngReader::read_block(FILE* stream) {
  block_.resize(smallest_block);
  const std::size_t got = std::fread(block_.data(), 1, smallest_block, stream);
  if (got < smallest_block) {
    fault = got > 0 || std::ferror(stream) != 0 ? "it ends within a block" : "";
    return false;
  }
  constexpr std::uint32_t order_mark = 0x1a2b3c4d;
  const bool begins_section = rtps::Fields{block_}.u32(0) == section_block;
  if (begins_section) {
    little_endian_ = rtps::Fields{block_}.u32(8) != order_mark;
    interfaces_.clear();
  }
  const rtps::Fields head{block_, little_endian_};
  const std::size_t size = head.u32(4);
  if ((begins_section ? head.u32(8) != order_mark : !has_begun) || size < smallest_block ||
      size > largest_block) {
    fault = "a block has no valid header";
    return false;
  }
  has_begun = true;
  block_.resize(size);
  if (std::fread(block_.data() + smallest_block, 1, size - smallest_block, stream) < size - smallest_block) {
    fault = "it ends within a block";
  } else if (rtps::Fields{block_, little_endian_}.u32(size - 4) != size) {
    fault = "a block's two lengths differ";
  }
  return fault.empty();
}

void PcapngReader::add_interface(const rtps::Fields& body) {
  constexpr std::uint32_t resolution_option = 9;
  constexpr std::uint32_t offset_option = 14;
  Interface& interface = interfaces_.emplace_back(Interface{static_cast<int>(body.u16(0))});
  for (rtps::Fields option = body.part(8); option.u16(0) != 0;
       option = option.part(4 + ((option.u16(2) + 3) / 4 * 4))) {
    if (option.u16(0) == resolution_option) {
      const std::uint32_t code = option.number(4, 1);
      interface.tick_s = std::pow((code & 0x80U) != 0 ? 2.0L : 10.0L, -static_cast<int>(code & 0x7fU));
    } else if (option.u16(0) == offset_option) {
      interface.offset_s = static_cast<std::int64_t>(
          std::uint64_t{option.u32(little_endian_ ? 8 : 4)} << 32U | option.u32(little_endian_ ? 4 : 8));
    }
  }
}

bool PcapngReader::next(FILE* stream, Frame& frame) {
  while (read_block(stream)) {
    const rtps::Fields block{block_, little_endian_};
    const rtps::Fields body = block.part(8, block_.size() - smallest_block);
    const std::uint32_t type = block.u32(0);
    if (type == interface_block && interfaces_.size() < most_interfaces) {
      add_interface(body);
    }
    if (type != packet_block && type != old_packet_block && type != simple_packet_block) {
      continue;
    }
    frame.interface = type == packet_block ? body.u32(0) : type == old_packet_block ? body.u16(0) : 0;
    if (frame.interface >= interfaces_.size()) {
      fault = "a packet names an interface that the file lacks";
      break;
    }
    const Interface& interface = interfaces_[frame.interface];
    const std::optional<LinkType> link = link_type_of(interface.link_type);
    if (!link) {
      ++frames_unread;
      unread_link_type = interface.link_type;
      continue;
    }
    frame.link = *link;
    if (type == simple_packet_block) {  // It has no time, and keeps that of the frame before
      frame.bytes = body.part(4, body.u32(0)).bytes;
      return true;
    }
    const auto ticks = static_cast<long double>(std::uint64_t{body.u32(4)} << 32U | body.u32(8));
    const long double at_s = (ticks * interface.tick_s) + static_cast<long double>(interface.offset_s);
    frame.at_ns = std::llround(std::clamp<long double>(at_s, 0, latest_s) * second_ns);
    frame.bytes = body.part(20, body.u32(12)).bytes;
    return true;
  }
  return false;
}

}  // namespace discobench::captures
