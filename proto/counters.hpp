// The part of the protocol between agent and test application that is not in participant.proto: fixed
// names and numbers, and the block of memory in which the application counts while it is timed.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace discobench {

inline constexpr std::uint32_t testapp_protocol_version = 2;
inline constexpr int testapp_reply_fd = 3;
inline constexpr int testapp_counters_fd = 4;

/// In its working folder: the answer to an inquiry of the participant with this index.
inline std::string account_file(std::uint32_t index) {
  return "account" + std::to_string(index);
}

/// By which an account names a topic. It is FNV-1a.
constexpr std::uint64_t topic_hash(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char c : name) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
  }
  return hash;
}

/// A sample of a topology's data has room for all that it must say of itself.
inline constexpr std::uint32_t least_data_bytes = 32;

/// The files that hold a participant's secrets, in its working folder.
namespace credential_file {
inline constexpr const char* identity_ca = "identity_ca.pem";
inline constexpr const char* certificate = "certificate.pem";
inline constexpr const char* private_key = "private_key.pem";
inline constexpr const char* permissions_ca = "permissions_ca.pem";
inline constexpr const char* governance = "governance.p7s";
inline constexpr const char* permissions = "permissions.p7s";
inline constexpr const char* pre_shared_key = "pre_shared_key";
}  // namespace credential_file

/// RTPS's well-known ports, and the two unused offsets that a discovery server takes.
namespace port {
inline constexpr std::uint32_t base = 7400;
inline constexpr std::uint32_t usual_domain_gain = 250;
inline constexpr std::uint32_t server_offset = 2;  // Further servers of a host follow, up to the next offset
inline constexpr std::uint32_t unicast_offset = 10;
inline constexpr std::uint32_t participant_gain = 2;
}  // namespace port

inline std::string topic_name(std::uint32_t topic) {
  return "discobench_topic_" + std::to_string(topic);
}

/// The pings', and the answers'.
inline constexpr std::array probe_topics{"discobench_probe_ping", "discobench_probe_answer"};

enum class TrafficClass : std::uint8_t {
  spdp,
  sedp,
  liveliness,
  handshake,
  key_exchange,
  user,
  encrypted,
  other,
  type_lookup
};
inline constexpr std::size_t traffic_classes = 9;

/// Every word of the block. Instants are nanoseconds of CLOCK_MONOTONIC, and 0 until they happen.
using Counter = std::atomic<std::uint64_t>;
static_assert(Counter::is_always_lock_free && sizeof(Counter) == 8);

struct TrafficCounters {
  std::array<Counter, traffic_classes> bytes_sent;
  Counter bytes_received;
  Counter packets_sent;
  Counter packets_received;

  [[nodiscard]] std::uint64_t all_bytes_sent() const {
    std::uint64_t sum = 0;
    for (const Counter& bytes : bytes_sent) {
      sum += bytes;
    }
    return sum;
  }
};

/// The totals at one instant. A participant cannot know when the last of its peers completes, so
/// once it is complete itself it leaves a trail of these, in which the agent looks that instant up.
struct Checkpoint {
  Counter at_ns;
  Counter cpu_ns;
  Counter bytes_sent;
  Counter bytes_received;
  Counter packets_sent;
  Counter packets_received;
};
inline constexpr std::uint64_t checkpoint_interval_ns = 1'000'000;

struct SocketBuffer {
  Counter asked;
  Counter granted;
};

/// The percentiles of a latency test, in parts per million.
inline constexpr std::array<std::uint64_t, 5> percentiles_ppm{500'000, 900'000, 990'000, 999'900, 999'999};

/// One side of a latency or throughput test. Only measured samples count, but for the damaged.
struct alignas(64) ExchangeCounters {
  Counter sent;
  Counter received;  // Echoes at the sender, samples at the receiver
  Counter expected;  // How many were sent towards it
  Counter damaged;
  Counter instances;
  Counter primed_ns;  // When the sender was ready for the warm-up
  Counter window_ns;  // How long it measured, and the CPU time that it used meanwhile
  Counter cpu_ns;
  Counter finished_ns;  // Written last

  // Whole round trips. A percentile that has too few samples stays 0.
  Counter min_ns;
  Counter max_ns;
  Counter mean_ns;
  Counter stddev_ns;
  std::array<Counter, percentiles_ppm.size()> percentile_ns;
};

/// The longest round trip, and the longest time between two answers, since the agent last set them to 0.
struct ProbeWindow {
  Counter round_trip_ns;
  Counter gap_ns;
};

/// The headers of Ethernet, IP and UDP.
inline constexpr std::uint64_t udp4_frame_overhead = 42;
inline constexpr std::uint64_t udp6_frame_overhead = 62;

/// Of a probe's end. All times are real.
struct ProbeCounters {
  Counter frame_bytes_sent;  // With the headers of Ethernet, IP and UDP. `traffic` leaves its datagrams out
  Counter answered_ns;       // The latest answer
  Counter median_round_trip_ns;
  ProbeWindow run;
  ProbeWindow phase;
  ProbeWindow interval;
};

inline void raise_to(Counter& counter, std::uint64_t value) {
  std::uint64_t present = counter;
  while (present < value && !counter.compare_exchange_weak(present, value)) {
  }
}

/// One for each participant of a process, each followed by its `heard` set. The process's id, traffic and
/// sockets are in the first. The agent fills in the first three words, and `by_wire`.
struct Counters {
  Counter version;
  Counter heard_offset;  // In bytes from the start of the block
  Counter heard_slots;   // A power of two
  Counter pid;
  Counter name;                   // The hash of its GUID prefix, once it is enabled
  std::array<Counter, 4> spoken;  // Hashes of the GUID prefixes that it sent under; 0 is empty

  Counter started_ns;
  Counter enabled_ns;
  Counter peers_found_ns;
  Counter authenticated_ns;
  Counter complete_ns;  // Written after `at_complete` and `cpu_at_complete_ns`
  Counter matched_ns;   // When it had its matches, whatever its graph still lacked
  Counter cpu_at_start_ns;
  Counter cpu_at_complete_ns;

  Counter matches;
  Counter matches_lost;
  Counter nodes;             // In its graph, without those of peers that are gone
  Counter matches_unrouted;  // Known by their announcements, but the library has no route for them
  Counter peers_found;
  Counter peers_lost;
  Counter peers_authenticated;
  Counter authentications_failed;
  Counter incompatible_qos;
  Counter key_agreements;  // Bit n is set once KeyAgreement n was seen in a handshake
  Counter inquiries_answered;

  // Of the goals after the first.
  Counter rematched_ns;            // When it reached the present one
  Counter goal_reached;            // The number of the goal that `rematched_ns` is about; written after it
  Counter matches_stale;           // The part of `matches` that is with peers that are gone
  Counter departing_left;          // See Goal.departing
  Counter dropped_ns;              // When that last fell, under the present goal
  Counter matches_lost_otherwise;  // With peers that are neither gone nor departing
  Counter matches_unidentified;    // Changes of which the library did not say whom they were about
  // What the present goal's step is not to be charged with.
  Counter matches_lost_earlier;   // Of `matches_lost`: before that goal, or with peers that went before it
  Counter matches_stale_earlier;  // Of `matches_stale`: with peers that went before it

  // Where completion is read from the wire.
  Counter by_wire;  // 1
  Counter writers;  // Its own, that it has announced
  Counter readers;
  Counter announcements_unacknowledged;
  Counter library_complete_ns;        // Of a test application
  Counter unmeasurable;               // 1 once the tap has said why on standard error, and ends the process
  Counter left_ns;                    // When it said goodbye
  Counter has_graph;                  // 1 if it is a ROS 2 process
  Counter peers_due;                  // The agent's word: the other living participants of its domain
  Counter graph_peers_due;            // Likewise, the other ROS 2 processes
  Counter blocks_taken;               // In the first block: how many participants an app has started
  std::array<Counter, 12> node_name;  // The characters of its first node's name

  Counter ports_bound;
  Counter ports_refused;
  SocketBuffer receive_buffer;
  SocketBuffer send_buffer;
  Counter datagrams_rejected;
  Counter datagrams_dropped;  // By Order.loss
  Counter counts_streams;     // 1 if `traffic` has the payload of TCP, whose packets and classes mean nothing
  TrafficCounters traffic;
  TrafficCounters at_complete;
  ProbeCounters probe;
  ExchangeCounters sender;
  ExchangeCounters receiver;

  Counter checkpoints_written;
  std::array<Checkpoint, 512> checkpoints;  // A ring
};

/// A launcher has a block for each participant that it may start, and each begins on a page of its own.
inline constexpr std::uint32_t most_launched = 256;

/// Until the manager has numbered them, a launcher's further participants go by its index and their block.
inline constexpr unsigned launched_shift = 20;
inline std::uint32_t launched_index(std::uint32_t launcher, std::size_t block) {
  return launcher | (static_cast<std::uint32_t>(block) << launched_shift);
}
inline std::uint32_t launcher_of(std::uint32_t index) {
  return index & ((1U << launched_shift) - 1);
}

/// The two words change one after the other.
inline std::uint64_t living_matches(const Counters& counters) {
  const std::uint64_t all = counters.matches;
  return all - std::min(all, counters.matches_stale.load());
}

/// As much of it as fits.
inline void set_node_name(Counters& counters, std::string_view name) {
  for (Counter& word : counters.node_name) {
    word = 0;
  }
  for (std::size_t place = 0; place < std::min(name.size(), sizeof counters.node_name); ++place) {
    counters.node_name[place / 8] |= std::uint64_t{static_cast<unsigned char>(name[place])}
                                     << (8 * (place % 8));
  }
}

inline std::string node_name_in(const Counters& counters) {
  std::string name;
  for (const Counter& word : counters.node_name) {
    for (std::uint64_t rest = word; rest != 0; rest >>= 8U) {
      name += static_cast<char>(rest & 0xffU);
    }
  }
  return name;
}

/// Calls `visit` with each word but the checkpoints, in order: the form in which counters travel.
template <typename Visit>
void for_each_word(Counters& counters, Visit visit) {
  std::for_each(reinterpret_cast<Counter*>(&counters), &counters.checkpoints_written, visit);
}

/// The hashes of the GUID prefixes that the participant heard from: a hash set, where 0 is empty.
inline std::span<Counter> heard_set(Counters& counters, std::size_t offset, std::size_t slots) {
  return {reinterpret_cast<Counter*>(&counters) + (offset / sizeof(Counter)), slots};
}

}  // namespace discobench
