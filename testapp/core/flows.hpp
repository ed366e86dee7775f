// A participant's data: it publishes at its endpoints' rates, and counts what its readers get.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "common/modelled_time.hpp"
#include "proto/participant.pb.h"
#include "testapp/exchange/sample.hpp"

namespace discobench {

/// For any thread. Its endpoints go by their places, where a Channel has topics.
class Flows final : public exchange::Channel {
 public:
  /// The participant must outlast it.
  Flows(const v1::Participant& participant, Slowdown slowdown);
  Flows(const Flows&) = delete;
  Flows& operator=(const Flows&) = delete;
  ~Flows() override { stop(); }

  exchange::SampleHandler& handler(std::uint32_t place) override { return readers_.at(place); }
  void attach(std::uint32_t place, std::unique_ptr<exchange::SampleWriter> writer) override;
  /// As one end of a bridge: the samples of its own robot leave by the other end, or the others' come in.
  void bridge_to(Flows& other, bool is_within);

  void begin_phase(const v1::Order::Phase& phase);
  /// It counts no sample from before this instant.
  void begin(std::int64_t at_ns) { began_ns_ = at_ns; }
  /// Once its writers exist. Each node has a thread, as an executor, so a writer that waits holds up that
  /// node.
  void publish();
  /// Publishes the next sample of the writer at this place, as of that instant.
  void write(std::uint32_t place, std::int64_t now_ns);
  /// Takes one in at the reader at this place.
  void read(std::uint32_t place, const exchange::Sample& sample, std::int64_t now_ns);
  /// It publishes no more of its own. A bridge goes on.
  void end() { has_ended_ = true; }
  /// Waits until no thread of its own uses a writer, and none will again.
  void stop();

  void add_to(v1::Account& account);

 private:
  struct Reader final : exchange::SampleHandler {
    Reader(Flows& owner, std::uint32_t own_place) : flows(owner), place(own_place) {}
    void deliver(const exchange::Sample& sample, bool first) override;

    Flows& flows;
    std::uint32_t place;
  };
  struct Counts {
    v1::Account::Data data;                                                            // Without its receipts
    std::map<std::pair<std::uint32_t, std::uint32_t>, v1::Account::Receipt> receipts;  // By writer
  };

  void keep_rates(const std::vector<std::uint32_t>& places);
  void pass_on(const std::string& topic, const exchange::Sample& sample);
  void forward();

  const v1::Participant& participant_;
  Slowdown slowdown_;
  std::map<std::uint32_t, Reader> readers_;
  std::map<std::uint32_t, std::unique_ptr<exchange::SampleWriter>> writers_;
  Flows* other_end_ = nullptr;
  bool is_within_ = false;
  std::atomic<std::int64_t> began_ns_ = 0;
  std::atomic<bool> has_ended_ = false;

  std::mutex mutex_;                                                  // For the next four
  std::map<std::uint32_t, std::int64_t> phases_;                      // When each began
  std::map<std::pair<std::uint32_t, std::uint32_t>, Counts> counts_;  // By phase and place
  std::deque<std::pair<std::uint32_t, std::vector<std::uint8_t>>>
      to_forward_;  // Each with its writer's place
  bool is_stopping_ = false;
  std::condition_variable changed_;
  std::vector<std::thread> threads_;
};

}  // namespace discobench
