// Keeps the answers to a participant's first announcement until its library listens.
#pragma once

#include <atomic>
#include <cstdint>

namespace discobench {

class AnswerHold {
 public:
  /// From the next send until `release`, what arrives is held.
  void arm() { state_ = State::armed; }
  void release() {
    state_ = State::off;
    state_.notify_all();
  }

  void sending() {
    if (State state = state_; state == State::armed) {
      state_.compare_exchange_strong(state, State::holding);
    }
  }
  /// Returns once the library may have the datagram.
  void arrived() const {
    if (state_ == State::holding) {  // Even a wait that ends at once writes to a table that all threads share
      state_.wait(State::holding);
    }
  }

 private:
  enum class State : std::uint8_t { off, armed, holding };

  std::atomic<State> state_ = State::off;
};

}  // namespace discobench
