#include "testapp/exchange/sample.hpp"

#include <cstring>

namespace discobench::exchange {
namespace {

constexpr std::size_t word = sizeof(std::uint64_t);

/// Differs from place to place and from sample to sample, so a misplaced or stale piece shows.
constexpr std::uint64_t pattern(std::uint64_t stamp, std::size_t offset) {
  return (stamp * 0x9e3779b97f4a7c15U) + (offset * 0xbf58476d1ce4e5b9U);
}

void put(std::span<std::uint8_t> payload, std::uint64_t stamp, std::size_t offset, std::size_t size = word) {
  const std::uint64_t value = pattern(stamp, offset);
  std::memcpy(payload.data() + offset, &value, size);
}

bool has(const Sample& sample, std::size_t offset, std::size_t size = word) {
  const std::uint64_t value = pattern(sample.stamp, offset);
  return std::memcmp(sample.payload.data() + offset, &value, size) == 0;
}

void fill(std::span<std::uint8_t> payload, std::uint64_t stamp) {
  std::size_t offset = 0;
  for (; offset + word <= payload.size(); offset += word) {
    put(payload, stamp, offset);
  }
  if (offset < payload.size()) {
    put(payload, stamp, offset, payload.size() - offset);
  }
}

bool is_filled(const Sample& sample) {
  std::size_t offset = 0;
  for (; offset + word <= sample.payload.size(); offset += word) {
    if (!has(sample, offset)) {
      return false;
    }
  }
  return offset == sample.payload.size() || has(sample, offset, sample.payload.size() - offset);
}

}  // namespace

std::vector<std::uint8_t> serialized(const Sample& sample) {
  const SampleHeader header{sample.stamp, sample.instance, static_cast<std::uint32_t>(sample.payload.size())};
  std::vector<std::uint8_t> bytes(sizeof header + sample.payload.size());
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(sample.payload, bytes.begin() + sizeof header);
  return bytes;
}

std::optional<Sample> sample_in(std::span<const std::uint8_t> bytes) {
  SampleHeader header{};
  if (bytes.size() < sizeof header) {
    return std::nullopt;
  }
  std::memcpy(&header, bytes.data(), sizeof header);
  return Sample{
      header.stamp, header.instance,
      bytes.subspan(sizeof header, std::min<std::size_t>(header.size, bytes.size() - sizeof header))};
}

Format::Format(const v1::Exchange& exchange, bool packed)
    : size_(exchange.sample_size()),
      instances_(exchange.instances()),
      capacity_(packed ? samples_per_batch(exchange) : 1),
      verify_(exchange.verify()) {}

std::vector<std::uint8_t> Format::make_buffer() const {
  std::vector<std::uint8_t> buffer((std::size_t{capacity_} * size_) - header_size);
  fill(buffer, 0);
  return buffer;
}

Sample Format::make(Kind kind, std::uint64_t number, std::uint32_t count,
                    std::span<std::uint8_t> buffer) const {
  Sample sample = Sample::empty(kind, number, instance_of(number));
  if (kind == Kind::prime) {
    return sample;
  }
  const std::span payload = buffer.first((std::size_t{count} * size_) - header_size);
  if (verify_) {
    fill(payload, sample.stamp);
  } else {
    // Each packed sample after the first has a stamp of its own.
    for (std::size_t offset = size_ - header_size; offset < payload.size(); offset += size_) {
      put(payload, sample.stamp, offset);
    }
  }
  sample.payload = payload;
  return sample;
}

std::uint32_t Format::check(const Sample& sample) const {
  if (sample.instance != instance_of(sample.number())) {
    return 0;
  }
  if (sample.kind() == Kind::prime) {
    return sample.payload.empty() ? 1 : 0;
  }
  std::uint32_t count = 1;
  std::size_t offset = size_ - header_size;
  for (; offset + size_ <= sample.payload.size(); offset += size_, ++count) {
    if (!verify_ && !has(sample, offset)) {
      return 0;
    }
  }
  const bool whole = offset == sample.payload.size() && count <= capacity_;
  return whole && (!verify_ || is_filled(sample)) ? count : 0;
}

}  // namespace discobench::exchange
