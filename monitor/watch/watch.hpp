// Follows a network for as long as it is given frames: finds problems as `analyze` does, saves the ring when
// there is a new one, and forgets what is old. It knows no clock but that of its frames.
#pragma once

#include <filesystem>
#include <functional>

#include "monitor/captures/findings/limits.hpp"
#include "monitor/captures/findings/meetings.hpp"
#include "monitor/watch/history.hpp"

namespace discobench::watch {

struct Settings {
  std::string name;
  std::filesystem::path folder;  // Nothing is saved without one
  std::uintmax_t room = 1'000'000'000;
  /// Is told each event, problem and saved file once.
  std::function<void(bool is_grave, const std::string& line)> tell = [](bool, const std::string&) {};
};

/// What the last review found.
struct Review {
  std::int64_t at_ns = 0;
  std::vector<captures::Problem> problems;
  std::vector<captures::Check> checks;
  captures::HostPairs hosts;
  std::uint64_t writers = 0;  // Living ones
  std::uint64_t readers = 0;
  std::uint64_t endpoints_unknown = 0;  // Living participants whose endpoints were not all seen
};

/// What the source of frames reports.
struct Reception {
  enum class State : std::uint8_t { listening, down, replaying, replayed };

  State state = State::listening;
  std::uint64_t dropped = 0;             // Frames
  std::int64_t dropped_ns = -memory_ns;  // When the last were
  std::int64_t shift_ns =
      0;  // By how much the system's clock was set since the start. Frames' times are without it
};

/// A problem, for longer than the packets are remembered.
struct Finding {
  captures::Problem problem;
  std::int64_t seen_ns = 0;  // By the last review that found it
  std::string file;
  bool awaits_saving = true;
};

class Watch {
 public:
  static constexpr std::size_t most_findings = 200;

  explicit Watch(Settings chosen);

  void add(const captures::Frame& frame);
  void advance(std::int64_t unix_ns);
  /// Nothing could be captured since the last call.
  void resume(std::int64_t unix_ns);
  /// Looks for problems. Its cost grows with the square of the participants, so the caller decides how often.
  void review();
  /// Saves what is still to be saved.
  void stop();
  /// The same, after a capture's last frame: what is unfinished then counts as it does in `analyze`.
  void finish();

  [[nodiscard]] bool is_unreviewed_for(std::int64_t ns) const {
    return capture_.span_ns - review_.at_ns >= ns;
  }
  [[nodiscard]] std::int64_t unix_ns() const { return capture_.began_unix_ns + capture_.span_ns; }
  /// For a time of the capture.
  [[nodiscard]] std::string clock_text(std::int64_t ns) const;
  [[nodiscard]] std::uint64_t living() const;
  [[nodiscard]] std::map<History::Sender, std::uint64_t> living_by_sender() const;
  [[nodiscard]] bool is_stormy() const {
    return !capture_.storms.all.empty() && !capture_.storms.all.back().over;
  }
  /// What ails the watch itself now.
  [[nodiscard]] Notices troubles() const;

  [[nodiscard]] const captures::Capture& capture() const { return capture_; }
  captures::Capture& capture() { return capture_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Ring& ring() const { return ring_; }
  [[nodiscard]] const Review& last_review() const { return review_; }

  Settings settings;
  Reception reception;
  std::deque<Finding> findings;  // The latest
  std::array<std::uint64_t, captures::problem_names.size()> found{};
  std::uint64_t saves = 0;
  std::string saving_fault;  // Of the last attempt

 private:
  void reach(std::int64_t unix_ns);
  void count_the_living();
  void follow_up();
  void note(const captures::Problem& problem);
  void save_ring();

  captures::Capture capture_;
  History history_;
  Ring ring_;
  Review review_;
  std::map<std::pair<captures::ProblemKind, std::string>, std::int64_t> known_;  // When each was last found
  std::set<std::string> troubles_told_;
  bool began_ = false;
  std::uint64_t events_told_ = 0;
  std::string save_reason_;
  std::int64_t save_due_ns_ = captures::never;
  std::int64_t next_save_ns_ = 0;
  std::int64_t next_forgetting_ns_ = 0;
};

}  // namespace discobench::watch
